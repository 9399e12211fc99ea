import type { Model } from '../model/catalog.ts';
import type { ChangeSummary } from '../model/changes.ts';
import type { Draft } from '../model/draft.ts';
import type { Request } from '../model/request.ts';
import type { Hit } from '../model/search.ts';
import type { Session } from '../model/session.ts';
import type { TranscriptChange } from '../model/transcript.ts';

/** A message that the agent does not have yet. */
interface Outgoing {
  readonly id: string;
  readonly text: string;
  /** It waits for the agent to finish, and can still be taken back. */
  readonly isHeld: boolean;
}

export interface Completion {
  readonly text: string;
  readonly description?: string;
}

export const PAGE_COMMANDS = [
  'stop',
  'continue',
  'fork',
  'compact',
  'reviewChanges',
  'undoChanges',
  'redoChanges',
] as const;
export const IMAGE_FORMATS = ['png', 'jpeg', 'gif', 'webp'] as const;

/** Everything on the page but the turns. */
export interface Overview {
  /** Absent while a restored tab waits for its source, and once the session is gone. */
  readonly session?: Session;
  readonly requests: readonly (Request & { readonly subagent?: string })[];
  readonly model?: Model;
  readonly sending: readonly Outgoing[];
  readonly changes?: ChangeSummary;
  readonly history: 'loading' | 'loaded' | { readonly error: string };
}

/** A page that misses a number asks for a new snapshot. */
export type ToPage =
  | {
      readonly type: 'snapshot';
      readonly sequence: number;
      readonly overview: Overview;
      readonly turns: TranscriptChange;
    }
  | {
      readonly type: 'changes';
      readonly sequence: number;
      readonly overview?: Overview;
      readonly changes: readonly TranscriptChange[];
    }
  /** The draft, with the page's edits up to this number in it. */
  | { readonly type: 'draft'; readonly draft: Draft; readonly applied: number }
  | { readonly type: 'completions'; readonly word: string; readonly items: readonly Completion[] }
  | { readonly type: 'show-hit'; readonly hit: Hit }
  | { readonly type: 'show-request'; readonly requestId: string };

/** What the editor keeps of a tab across a reload. */
export interface PageState {
  readonly sessionId: string;
}

/** Points a page at something. */
export type Pointer = Extract<ToPage, { type: 'show-request' | 'show-hit' }>;
