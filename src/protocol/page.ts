import type { Choice, Model } from '../model/catalog.ts';
import type { ChangeSummary } from '../model/changes.ts';
import type { Draft, DraftEdit } from '../model/draft.ts';
import type { Reply, Request } from '../model/request.ts';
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

export type FromPage =
  | { readonly type: 'ready' | 'load-older' | 'reload' }
  | {
      readonly type: 'command';
      readonly name: (typeof PAGE_COMMANDS)[number];
      readonly turnId?: string;
      readonly path?: string;
    }
  | { readonly type: 'edit'; readonly number: number; readonly edit: DraftEdit }
  | { readonly type: 'take-back'; readonly messageId: string }
  | { readonly type: 'complete'; readonly word: string }
  | { readonly type: 'choose'; readonly what: keyof Choice }
  | { readonly type: 'paste-image'; readonly format: (typeof IMAGE_FORMATS)[number]; readonly base64: string }
  | { readonly type: 'place-code'; readonly code: string; readonly at: 'cursor' | 'task' }
  | { readonly type: 'reply'; readonly requestId: string; readonly reply: Reply }
  | { readonly type: 'open-file'; readonly path: string; readonly line?: number }
  | { readonly type: 'open-session'; readonly sessionId: string }
  /** Opens all of a tool call, or of the prompt when no part is named. */
  | { readonly type: 'open-whole'; readonly turnId: string; readonly partId?: string };

/** What the editor keeps of a tab across a reload. */
export interface PageState {
  readonly sessionId: string;
}
