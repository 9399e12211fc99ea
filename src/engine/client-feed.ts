import { DisposableStore } from '../common/disposable-store.ts';
import { isInside } from '../common/paths.ts';
import type { Session } from '../model/session.ts';
import { isActive } from '../model/session.ts';
import type { Store } from '../model/store.ts';
import type { TranscriptChange } from '../model/transcript.ts';
import { joinAppends } from '../model/transcript.ts';
import type { EngineEvent, EventBatch } from '../protocol/events.ts';
import type { WatchHost } from './transcript-watch.ts';
import { TranscriptWatch } from './transcript-watch.ts';

/** A client that is further behind than this gets a new snapshot in place of all that it missed. */
const MOST_WAITING_EVENTS = 2000;

/** Keeps one client's copy of the rows in step: a snapshot, then numbered batches of changes. */
export class ClientFeed extends DisposableStore {
  readonly #host: WatchHost;
  readonly #store: Store;
  readonly #deliver: (batch: EventBatch) => Promise<void>;
  readonly #shown = new Set<string>();
  readonly #watches = new Map<string, TranscriptWatch>();
  #events: EngineEvent[] = [];
  #needsSnapshot = true;
  #number = 0;
  #undelivered = 0;
  #flushing?: NodeJS.Immediate;
  /** Undefined for a client that is shown everything. */
  #folders?: readonly string[];

  constructor(host: WatchHost, deliver: (batch: EventBatch) => Promise<void>) {
    super();
    this.#host = host;
    this.#deliver = deliver;
    const { store } = host.rows;
    this.#store = store;
    this.own(
      store.onSession(({ before, after }) => (after ? this.#put(after) : before && this.#remove(before))),
    );
    this.own(store.onRequests(() => this.push({ type: 'requests', requests: store.requests })));
    this.own(store.onSummary((id) => this.#shown.has(id) && this.#pushSummary(id)));
    this.own(store.onPaging(() => this.push({ type: 'paging', folders: store.foldersWithOlderSessions })));
    this.own({ dispose: () => [...this.#watches.keys()].map((id) => this.unwatch(id)) });
  }

  /** A window is shown its own folders' sessions, HRack's tabs, and any other session once it is at work. */
  showFolders(folders: readonly string[]): void {
    this.#folders = folders;
    if (!this.#needsSnapshot)
      for (const session of this.#store.sessions) if (!this.#shown.has(session.id)) this.#put(session);
  }

  /** Shows a session with its family, wherever it is. */
  reveal(id: string): void {
    const root = this.#store.rootOf(id);
    for (const session of root ? [root, ...this.#store.descendantsOf(root.id)] : []) {
      if (this.#shown.has(session.id)) continue;
      this.#shown.add(session.id);
      this.push({ type: 'session', id: session.id, session });
      if (this.#store.summaries.has(session.id)) this.#pushSummary(session.id);
    }
  }

  watch(sessionId: string): void {
    this.unwatch(sessionId);
    this.reveal(sessionId);
    const send = (change: TranscriptChange) => this.push({ type: 'transcript', sessionId, change });
    this.#watches.set(sessionId, new TranscriptWatch(this.#host, sessionId, send));
  }

  unwatch(sessionId: string): void {
    this.#watches.get(sessionId)?.dispose();
    this.#watches.delete(sessionId);
  }

  push(event: EngineEvent): void {
    const joined = joinEvents(this.#events.at(-1), event);
    if (joined) this.#events.pop();
    if (this.#events.push(joined ?? event) > MOST_WAITING_EVENTS) {
      this.#events = [];
      this.#needsSnapshot = true;
    }
    if (this.#undelivered === 0) this.#flushing ??= setImmediate(() => this.flush());
  }

  /** Sends all that waits, so that the answer to a call follows what the call has changed. */
  flush(): void {
    if (this.#needsSnapshot) this.#putSnapshotFirst();
    clearImmediate(this.#flushing);
    this.#flushing = undefined;
    if (this.#events.length === 0) return;
    this.#undelivered++;
    void this.#deliver({ number: ++this.#number, events: this.#events.splice(0) }).then(() => {
      if (--this.#undelivered === 0) this.flush();
    });
  }

  #putSnapshotFirst(): void {
    const store = this.#store;
    const sessions = store.sessions.filter(
      (each) => this.#isWanted(each) || this.#isWanted(store.rootOf(each.id) ?? each),
    );
    for (const { id } of sessions) this.#shown.add(id);
    const summaries = [...store.summaries].filter(([id]) => this.#shown.has(id));
    const { requests, foldersWithOlderSessions } = store;
    const notices = this.#events.filter(({ type }) => ['windows', 'report', 'log', 'closing'].includes(type));
    this.#events = [
      { type: 'snapshot', sessions, requests, summaries, foldersWithOlderSessions },
      ...notices,
    ];
    this.#needsSnapshot = false;
    for (const watch of this.#watches.values()) watch.restart();
  }

  #isWanted({ id, source, state, folder }: Session): boolean {
    const isInFolders = () => this.#folders?.some((own) => isInside(own, folder)) ?? true;
    return (
      this.#shown.has(id) || this.#watches.has(id) || source === 'hrack' || isActive(state) || isInFolders()
    );
  }

  #put(session: Session): void {
    const { id, parentId } = session;
    const isShown = this.#shown.has(id);
    if (!isShown && !this.#shown.has(parentId ?? '') && !this.#isWanted(session)) return;
    if (isShown) this.push({ type: 'session', id, session });
    else this.reveal(id);
  }

  #remove({ id }: Session): void {
    if (this.#shown.delete(id)) this.push({ type: 'session', id });
  }

  #pushSummary(sessionId: string): void {
    this.push({ type: 'summary', sessionId, summary: this.#store.summaries.get(sessionId) });
  }
}

/** Text that piles up behind a slow client travels as one change, and so does a call's growing output. */
function joinEvents(first: EngineEvent | undefined, second: EngineEvent): EngineEvent | undefined {
  if (first?.type !== 'transcript' || second.type !== 'transcript' || first.sessionId !== second.sessionId)
    return undefined;
  const [a, b] = [first.change, second.change];
  if (a.type === 'part' && b.type === 'part')
    return a.part.id === b.part.id && a.turnId === b.turnId ? second : undefined;
  const change = joinAppends(a, b);
  return change && { ...second, change };
}
