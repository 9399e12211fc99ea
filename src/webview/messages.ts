import type { Reply, Request } from '../core/request.ts';
import type { Session } from '../core/session.ts';
import type { TranscriptChange } from '../core/transcript.ts';

/** What the user has written and not sent. */
export interface Draft {
  text: string;
  /** By request id: the choices so far, a list per question. */
  answers: Record<string, string[][]>;
}

/** Everything on the page but the turns. */
export interface Overview {
  /** Absent while a restored tab waits for its source, and once the session is gone. */
  readonly session?: Session;
  readonly requests: readonly (Request & { readonly subagent?: string })[];
  readonly sending: readonly string[];
  readonly history: 'loading' | 'loaded' | { readonly error: string };
}

/** A page that misses a number asks for a new snapshot. */
export type ToPage =
  | {
      readonly type: 'snapshot';
      readonly sequence: number;
      readonly overview: Overview;
      readonly turns: TranscriptChange;
      readonly draft: Draft;
    }
  | {
      readonly type: 'changes';
      readonly sequence: number;
      readonly overview?: Overview;
      readonly changes: readonly TranscriptChange[];
    }
  /** A message that could not be delivered. */
  | { readonly type: 'returned'; readonly text: string }
  | { readonly type: 'show-request'; readonly requestId: string };

export type FromPage =
  | { readonly type: 'ready' | 'stop' | 'continue' | 'load-older' | 'reload' }
  | { readonly type: 'send'; readonly text: string }
  | { readonly type: 'draft'; readonly draft: Draft }
  | { readonly type: 'reply'; readonly requestId: string; readonly reply: Reply }
  | { readonly type: 'open-file'; readonly path: string; readonly line?: number }
  | { readonly type: 'open-session'; readonly sessionId: string }
  /** Opens all of a tool call, or of the prompt when no part is named. */
  | { readonly type: 'open-whole'; readonly turnId: string; readonly partId?: string };

/** What the editor keeps of a tab across a reload. */
export interface PageState {
  readonly sessionId: string;
}
