import { type Disposable, Emitter } from '../core/emitter.ts';
import { Owner } from '../core/owner.ts';
import { messageOf } from '../core/problem.ts';
import { isActive, type Session } from '../core/session.ts';
import type { SourceHost } from '../core/source.ts';
import type { Part } from '../core/turn.ts';
import type { Content } from './bytes.ts';
import { callsOf, type LoadTurns, loadFamily } from './calls.ts';
import { Journal } from './journal.ts';
import { Lookout } from './lookout.ts';
import type { Buffers } from './plan.ts';
import { record } from './record.ts';
import { SessionEdits } from './session-edits.ts';
import { Shelf } from './shelf.ts';
import { Sightings } from './sightings.ts';
import { Summarizer } from './summary.ts';

const PRUNE_EVERY_MS = 10 * 60_000;
const BOOKS_HELD = 30;

export interface ChangesHost extends Pick<SourceHost, 'store' | 'log' | 'storage'> {
  readonly buffers: Buffers;
  openFiles(): string[];
  readonly loadTurns: LoadTurns;
}

interface Book {
  readonly journal: Journal;
  readonly summarizer: Summarizer;
  /** The edits that `onEdit` has told of. */
  readonly told: Set<string>;
}

export interface FreshEdit {
  readonly path: string;
  before(): Promise<Content>;
}

/** Keeps a journal of every agent's edits, and the store's board in step with it. */
export class Changes extends Owner {
  readonly #host: ChangesHost;
  readonly #shelf: Shelf;
  readonly #sightings = new Sightings();
  readonly #watches = new Map<string, Disposable[]>();
  readonly #books = new Map<string, Book>();
  readonly #due = new Set<string>();
  readonly #edited = new Emitter<FreshEdit>();
  /** Tells of each edit that an agent makes from now on, whichever window records it. */
  readonly onEdit = this.#edited.on;
  #prunedAt = 0;

  constructor(host: ChangesHost) {
    super();
    this.#host = host;
    this.#shelf = new Shelf(host.storage);
    const { store } = host;
    this.own({ dispose: () => void [...this.#watches.keys()].map((id) => this.#unwatch(id)) });
    this.own(store.onSession(({ before, after }) => this.#follow(before, after)));
    this.own(store.changes.onWanted((id) => this.#inBackground(() => this.#record(id))));
    for (const session of store.sessions) this.#follow(undefined, session);
  }

  /** For a file that the user has saved, which an agent may be about to overwrite. */
  lookAgain(path: string): void {
    if (this.#sightings.has(path)) this.#sightings.look(path);
  }

  /** Reads a session's newest turns, or all, for the edits that it made while no window was watching. */
  async catchUp(root: Session, isWhole: boolean): Promise<void> {
    const { store, loadTurns, log } = this.#host;
    await loadFamily(store, root, loadTurns, isWhole).catch((error) => {
      // What is in the journal can be undone while the source is out of reach.
      if (!store.changes.of(root.id)) throw error;
      log.warn(`Could not look for further edits: ${messageOf(error)}`);
    });
    await this.#inTurn(() => this.#record(root.id));
  }

  read<T>(sessionId: string, work: (edits: SessionEdits) => Promise<T>): Promise<T> {
    return this.#inTurn(() => work(new SessionEdits(this.#bookOf(sessionId).journal, this.#host.buffers)));
  }

  /** Like `read`, for work after which the counts may differ. */
  change<T>(sessionId: string, work: (edits: SessionEdits) => Promise<T>): Promise<T> {
    return this.read(sessionId, (edits) => work(edits).finally(() => this.#publish(sessionId)));
  }

  #follow(before?: Session, after?: Session): void {
    const { store } = this.#host;
    if (before && before.id !== after?.id) {
      this.#unwatch(before.id);
      store.changes.put(before.id, undefined);
    }
    if (!after) return;
    if (before?.id !== after.id && !after.parentId)
      void this.#shelf
        .summaryOf(after.id)
        .then((kept) => store.changes.of(after.id) ?? store.changes.put(after.id, kept));
    if (isActive(after.state) && after.state !== 'queued') this.#watch(after);
    else if (this.#unwatch(after.id)) this.#schedule(after.id);
  }

  #watch(session: Session): void {
    if (this.#watches.has(session.id)) return;
    const { store, openFiles } = this.#host;
    this.#watches.set(session.id, [
      new Lookout(store, session, this.#sightings, openFiles),
      store.transcript(session.id).onChange((change) => {
        if (change.type === 'part' && isFinishedEdit(change.part)) this.#schedule(session.id);
      }),
    ]);
  }

  #unwatch(sessionId: string): boolean {
    for (const watch of this.#watches.get(sessionId) ?? []) watch.dispose();
    return this.#watches.delete(sessionId);
  }

  /** Edits that end while one recording waits for its turn are part of that one. */
  #schedule(sessionId: string): void {
    const rootId = this.#host.store.rootOf(sessionId)?.id;
    if (!rootId || this.#due.has(rootId)) return;
    this.#due.add(rootId);
    this.#inBackground(async () => {
      this.#due.delete(rootId);
      await this.#record(rootId);
      await this.#tell(rootId);
      if (this.#watches.size + this.#due.size === 0) this.#sightings.clear();
    });
  }

  async #tell(rootId: string): Promise<void> {
    const { journal, told } = this.#bookOf(rootId);
    const since = this.#host.store.transcript(rootId).turns.at(-1)?.startedAt ?? 0;
    for (const { key, path, before, order } of (await journal.history()).edits) {
      if (!told.has(key) && (order[0] ?? 0) >= since)
        this.#edited.emit({ path, before: () => journal.content(before ?? null) });
      told.add(key);
    }
  }

  async #record(rootId: string): Promise<void> {
    const { store } = this.#host;
    const root = store.session(rootId);
    const calls = root ? callsOf(store, root).filter(({ call }) => isFinishedEdit(call)) : [];
    if (calls.length === 0) return;
    await record(calls, this.#bookOf(rootId).journal, this.#sightings);
    await this.#publish(rootId);
    if (Date.now() - this.#prunedAt < PRUNE_EVERY_MS) return;
    this.#prunedAt = Date.now();
    this.#shelf
      .prune()
      .catch((error) => this.#host.log.warn(`Could not drop old edits: ${messageOf(error)}`));
  }

  async #publish(sessionId: string): Promise<void> {
    const { changes } = this.#host.store;
    const summary = await this.#bookOf(sessionId).summarizer.summarize();
    if (JSON.stringify(summary) === JSON.stringify(changes.of(sessionId))) return;
    changes.put(sessionId, summary);
    if (summary) await this.#shelf.keepSummary(sessionId, summary);
  }

  #inBackground(work: () => Promise<void>): void {
    this.#inTurn(work).catch((error) => this.#host.log.warn(`Could not record edits: ${messageOf(error)}`));
  }

  /** One thing at a time: an undo must not begin while the edit that it is for is being recorded. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const { changes } = this.#host.store;
    const result = changes.upToDate.then(work);
    changes.upToDate = result.catch(() => {});
    return result;
  }

  #bookOf(sessionId: string): Book {
    const journal = new Journal(this.#shelf.folderOf(sessionId));
    const book = this.#books.get(sessionId) ?? {
      journal,
      summarizer: new Summarizer(journal),
      told: new Set(),
    };
    this.#books.set(sessionId, book);
    for (const id of [...this.#books.keys()].slice(0, -BOOKS_HELD)) this.#books.delete(id);
    return book;
  }
}

const isFinishedEdit = (part: Part) =>
  part.kind === 'tool' && part.action === 'edit' && part.status === 'done';
