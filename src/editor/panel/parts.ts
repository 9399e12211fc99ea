import type { Patchbay } from '../patchbay.ts';

/** What a turn view works with. It reaches the rest of the extension through commands. */
export type PanelParts = Pick<
  Patchbay,
  'context' | 'log' | 'store' | 'sources' | 'responder' | 'drafts' | 'outbox' | 'documents' | 'lastEditor'
>;
