import PQueue from 'p-queue';
import { DisposableStore } from '../common/disposable-store.ts';
import { type Disposable, Emitter } from '../common/emitter.ts';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { Log } from '../common/log.ts';
import { movePath } from '../common/paths.ts';
import { isActive, type Session } from '../model/session.ts';
import type { SourceStore } from '../model/source-store.ts';
import { Comparisons } from './comparisons.ts';
import { EditWatcher } from './edit-watcher.ts';
import { EncodingRepair, type RepairHost } from './encoding-repair.ts';
import { FileSnapshotCache } from './file-snapshots.ts';
import { JournalStore } from './journal-store.ts';
import { OpenJournals } from './open-journals.ts';
import { isFinishedEdit, recordEdits } from './record-edits.ts';
import { SessionEdits } from './session-edits.ts';
import { readStaged, withStagedCopy } from './staged-copy.ts';
import { callsOf, LoadedFamily, type LoadTurns } from './tool-calls.ts';
import type { TextReadBy } from './transcript-texts.ts';

const PRUNE_EVERY_MS = 10 * 60_000;

export interface ChangeTrackerHost extends Pick<RepairHost, 'buffers' | 'encodingOf'> {
  readonly store: SourceStore;
  readonly log: Log;
  readonly storage: string;
  report(error: UserError): void;
  openFiles(): string[];
  /** Whether git may be run for this file. */
  isTrusted(path: string): boolean;
  readonly loadTurns: LoadTurns;
  readonly textReadBy: TextReadBy;
  tellAgent(session: Session, text: string): Promise<void>;
  /** The name under which a session's edits are kept, where that is not its own id. */
  journalIdOf(sessionId: string): string | undefined;
}

/** Keeps a journal of every agent's edits, and the store's summaries in step with it. */
export class ChangeTracker extends DisposableStore {
  readonly #host: ChangeTrackerHost;
  readonly #journalStore: JournalStore;
  readonly #journals: OpenJournals;
  readonly #repair: EncodingRepair;
  readonly #snapshots = new FileSnapshotCache();
  readonly #watches = new Map<string, { watcher: EditWatcher; calls: Disposable }>();
  readonly #due = new Set<string>();
  /** One thing at a time: an undo must not begin while the edit that it is for is being recorded. */
  readonly #queue = new PQueue({ concurrency: 1 });
  readonly #worked = new Emitter();
  /** An agent may have changed files by now, with an edit, a command or any other tool. */
  readonly onWork = this.#worked.on;
  readonly #readStaged = async (path: string) => (this.#host.isTrusted(path) ? readStaged(path) : undefined);
  #prunedAt = 0;

  constructor(host: ChangeTrackerHost) {
    super();
    this.#host = host;
    this.#journalStore = new JournalStore(host.storage);
    this.#journals = this.own(new OpenJournals(this.#journalStore, host.report));
    this.#repair = new EncodingRepair({
      ...host,
      snapshots: this.#snapshots,
      readStaged: this.#readStaged,
      isBeingEdited: (path) =>
        this.#due.size > 0 || this.#watches.values().some(({ watcher }) => watcher.isEditing(path)),
      tell: (session, user, agent) => this.#tell(session, user, agent),
    });
    const { store } = host;
    this.own({ dispose: () => void [...this.#watches.keys()].map((id) => this.#unwatch(id)) });
    this.own(store.onSession(({ before, after }) => this.#follow(before, after)));
    this.own(
      store.onRequests(() => this.#repair.isWaiting && this.#inBackground(() => this.#repair.writeFiles())),
    );
    for (const session of store.sessions) this.#follow(undefined, session);
  }

  /** Resolves once the summaries count every edit that has been reported so far. */
  whenCurrent(): Promise<void> {
    return this.#queue.add(async () => {});
  }

  /** Counts the edits in a session's loaded turns. */
  refresh(sessionId: string): void {
    this.#inBackground(() => this.#recordEdits(sessionId));
  }

  /** Puts a session's counts in the store without reading its turns. */
  restoreSummary(sessionId: string): void {
    const { store, log } = this.#host;
    this.#journalStore.summaryOf(this.#journalIdOf(sessionId)).then(
      (saved) => store.summaries.has(sessionId) || store.putSummary(sessionId, saved),
      (error) => log.warn(`Could not read a session’s counts: ${messageOf(error)}`),
    );
  }

  /** For a project whose folder was renamed. */
  relocate(sessionId: string, from: string, to: string): Promise<void> {
    return this.#queue.add(async () => {
      await this.#journalOf(sessionId).journal.relocate((path) => movePath(path, from, to));
      await this.#publish(sessionId);
    });
  }

  /** An agent may be about to overwrite a file that the user has saved, and they may have undone hunks in it. */
  noteSave(path: string): void {
    if (this.#snapshots.has(path)) this.#snapshots.look(path);
    for (const [id, { files }] of this.#host.store.summaries)
      if (files.some((file) => file.path === path)) this.#inBackground(() => this.#recount(id, [path]));
  }

  /** Reads a session's newest turns, or all, for the edits that it made while no engine was running. */
  async catchUp(root: Session, isWhole: boolean): Promise<void> {
    const { store, loadTurns, log } = this.#host;
    const family = new LoadedFamily(store, loadTurns);
    try {
      await family.load(root, isWhole).catch((error) => {
        // What is in the journal can be undone while the source is out of reach.
        if (!store.summaries.has(root.id)) throw error;
        log.warn(`Could not look for further edits: ${messageOf(error)}`);
      });
      await this.#queue.add(() => this.#recordEdits(root.id).then(() => this.#recount(root.id)));
    } finally {
      family.dispose();
    }
  }

  read<T>(sessionId: string, work: (comparisons: Comparisons) => Promise<T>): Promise<T> {
    return this.#queue.add(() =>
      work(new Comparisons(this.#journalOf(sessionId).journal, this.#host.buffers)),
    );
  }

  /** For work after which the counts may differ. */
  change<T>(sessionId: string, work: (edits: SessionEdits) => Promise<T>): Promise<T> {
    return this.#queue.add(() => work(this.#editsOf(sessionId)).finally(() => this.#publish(sessionId)));
  }

  #follow(before?: Session, after?: Session): void {
    if (before && !after) this.#unwatch(before.id);
    if (!after) return;
    if (!before && !after.parentId) this.restoreSummary(after.id);
    if (isActive(after.state) && after.state !== 'queued') this.#watch(after);
    else if (this.#unwatch(after.id)) this.#schedule(after.id);
  }

  #watch(session: Session): void {
    if (this.#watches.has(session.id)) return;
    const { store, openFiles, log } = this.#host;
    this.#watches.set(session.id, {
      watcher: new EditWatcher({ store, log, openFiles }, session, this.#snapshots),
      calls: store.transcript(session.id).onChange((change) => {
        if (change.type !== 'part' || change.part.kind !== 'tool' || change.part.status === 'running') return;
        if (change.part.action === 'edit') this.#schedule(session.id);
        else this.#inBackground(async () => this.#worked.emit());
      }),
    });
  }

  #unwatch(sessionId: string): boolean {
    for (const watch of Object.values(this.#watches.get(sessionId) ?? {})) watch.dispose();
    return this.#watches.delete(sessionId);
  }

  /** Edits that end while one recording waits for its turn are part of that one. */
  #schedule(sessionId: string): void {
    const rootId = this.#host.store.rootOf(sessionId)?.id;
    if (!rootId || this.#due.has(rootId)) return;
    this.#due.add(rootId);
    this.#inBackground(async () => {
      this.#due.delete(rootId);
      await this.#recordEdits(rootId, { isLive: true });
      this.#worked.emit();
      if (this.#watches.size + this.#due.size > 0) return;
      this.#snapshots.clear();
      this.#repair.clear();
    });
  }

  async #recordEdits(rootId: string, { isLive = false } = {}): Promise<void> {
    const { store } = this.#host;
    const root = store.session(rootId);
    const calls = root ? callsOf(store, root) : [];
    if (!calls.some(({ call }) => isFinishedEdit(call))) return this.#repair.writeFiles();
    await recordEdits(
      calls,
      this.#journalOf(rootId).journal,
      { snapshots: this.#snapshots, textReadBy: this.#host.textReadBy },
      async (change, origin) =>
        this.#repair.correct(await withStagedCopy(change, this.#readStaged), { ...origin, isLive }),
    );
    await this.#repair.writeFiles();
    await this.#publish(rootId);
    this.#prune();
  }

  #tell(session: Session, user: string, agent?: string): void {
    const { store, report, tellAgent, log } = this.#host;
    report(new UserError(user, 'set-encoding'));
    // A subagent that has finished would never read it.
    const reader = store.lineage(session.id).find(({ state, parentId }) => isActive(state) || !parentId);
    if (agent && reader)
      tellAgent(reader, agent).catch((error) => log.warn(`Could not tell the agent: ${messageOf(error)}`));
  }

  async #recount(sessionId: string, paths?: string[]): Promise<void> {
    await this.#editsOf(sessionId).recount(paths);
    await this.#publish(sessionId);
  }

  async #publish(sessionId: string): Promise<void> {
    const { store } = this.#host;
    const { journal, summarizer } = this.#journalOf(sessionId);
    const summary = await summarizer.summarize();
    if (JSON.stringify(summary) === JSON.stringify(store.summaries.get(sessionId))) return;
    store.putSummary(sessionId, summary);
    if (summary) await journal.putSummary(summary);
  }

  #prune(): void {
    if (Date.now() - this.#prunedAt < PRUNE_EVERY_MS) return;
    this.#prunedAt = Date.now();
    this.#journalStore
      .prune()
      .catch((error) => this.#host.log.warn(`Could not drop old edits: ${messageOf(error)}`));
  }

  #journalIdOf(sessionId: string): string {
    return this.#host.journalIdOf(sessionId) ?? sessionId;
  }

  #journalOf(sessionId: string) {
    return this.#journals.of(this.#journalIdOf(sessionId));
  }

  #editsOf(sessionId: string): SessionEdits {
    return new SessionEdits(this.#journalOf(sessionId).journal, this.#host.buffers);
  }

  #inBackground(work: () => Promise<void>): void {
    this.#queue
      .add(work)
      .catch((error) =>
        this.#host.report(
          new UserError(t`Patchbay could not record an agent’s edits: ${messageOf(error)}`, 'show-log'),
        ),
      );
  }
}
