import type { Remedy } from '../common/errors.ts';
import type { ChangeSummary } from '../model/changes.ts';
import type { Request } from '../model/request.ts';
import type { Session } from '../model/session.ts';
import type { TranscriptChange } from '../model/transcript.ts';

/** The part of the engine's store that one client is shown. */
export interface Snapshot {
  readonly sessions: readonly Session[];
  readonly requests: readonly Request[];
  readonly summaries: readonly (readonly [sessionId: string, ChangeSummary])[];
  readonly foldersWithOlderSessions: readonly string[];
}

export type EngineEvent =
  | ({ readonly type: 'snapshot' } & Snapshot)
  | { readonly type: 'session'; readonly id: string; readonly session?: Session }
  | { readonly type: 'requests'; readonly requests: readonly Request[] }
  | { readonly type: 'summary'; readonly sessionId: string; readonly summary?: ChangeSummary }
  | { readonly type: 'paging'; readonly folders: readonly string[] }
  /** Only of the sessions that the client watches. */
  | { readonly type: 'transcript'; readonly sessionId: string; readonly change: TranscriptChange }
  /** The folders that any window has open. */
  | { readonly type: 'windows'; readonly folders: readonly string[] }
  /** An agent may have changed files. */
  | { readonly type: 'worked' }
  /** A failure that no call is waiting for. */
  | {
      readonly type: 'report';
      readonly isWarning: boolean;
      readonly message: string;
      readonly remedies: readonly Remedy[];
    }
  | { readonly type: 'log'; readonly level: 'info' | 'warn'; readonly message: string }
  | { readonly type: 'closing'; readonly reason: ClosingReason };

/** `ended`: nothing needed it any more, or a signal came. */
export type ClosingReason = 'stopped' | 'replaced' | 'ended';

/** The engine's one notification. Each connection counts from 1. */
export interface EventBatch {
  readonly number: number;
  readonly events: readonly EngineEvent[];
}
