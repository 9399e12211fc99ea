import type { Letter } from './outbox.ts';

/** What a command acts on. Rows, notification buttons and the turn view all pass one. */
export interface Target {
  readonly folder?: string;
  readonly sessionId?: string;
  readonly turnId?: string;
  readonly requestId?: string;
  readonly letter?: Letter;
}
