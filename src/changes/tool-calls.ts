import { DisposableStore } from '../common/disposable-store.ts';
import type { Session } from '../model/session.ts';
import type { SourceStore } from '../model/source-store.ts';
import type { ToolCall } from '../model/turn.ts';

export interface PlacedCall {
  readonly call: ToolCall;
  /** The session that made it, which may be a subagent. */
  readonly session: Session;
  /** The root session's turn. */
  readonly turnId: string;
  readonly turnStartedAt: number;
}

/** The tool calls that the store holds of a session and its subagents. */
export function callsOf(store: SourceStore, root: Session): PlacedCall[] {
  const rootTurns = store.heldTurns(root.id);
  return [root, ...store.descendantsOf(root.id)].flatMap((session) =>
    store.heldTurns(session.id).flatMap((turn) => {
      // A subagent can be called again in a later turn, so only the time tells for which it worked.
      const owner =
        session === root ? turn : rootTurns.findLast(({ startedAt }) => startedAt <= turn.startedAt);
      if (!owner) return [];
      const place = { session, turnId: owner.id, turnStartedAt: owner.startedAt };
      return turn.parts.flatMap((call) => (call.kind === 'tool' ? { call, ...place } : []));
    }),
  );
}

export type LoadTurns = (session: Session, page: 'newest' | 'older') => Promise<void>;

/** Brings a session's turns into the store with those of its subagents, and keeps them there until disposed. */
export class LoadedFamily extends DisposableStore {
  readonly #store: SourceStore;
  readonly #loadTurns: LoadTurns;

  constructor(store: SourceStore, loadTurns: LoadTurns) {
    super();
    this.#store = store;
    this.#loadTurns = loadTurns;
  }

  /** Subagents are found by their calls, since they may not be listed yet. */
  async load(session: Session, isWhole: boolean): Promise<void> {
    this.own(this.#store.retainTranscript(session.id));
    const transcript = this.#store.transcript(session.id);
    await this.#loadTurns(session, 'newest');
    for (let held = -1; isWhole && transcript.hasOlder && transcript.turns.length > held; ) {
      held = transcript.turns.length;
      await this.#loadTurns(session, 'older');
    }
    const subagentIds = transcript.turns.flatMap(({ parts }) =>
      parts.flatMap((part) => (part.kind === 'tool' && part.subagentId) || []),
    );
    for (const id of new Set(subagentIds)) await this.load({ ...session, id }, true);
  }
}
