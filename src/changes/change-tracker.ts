import { DisposableStore } from '../common/disposable-store.ts';
import { type Disposable, Emitter } from '../common/emitter.ts';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { isActive, type Session } from '../model/session.ts';
import type { SourceHost } from '../sources/source.ts';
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

const PRUNE_EVERY_MS = 10 * 60_000;

export interface ChangeTrackerHost
  extends Pick<SourceHost, 'store' | 'log' | 'storage' | 'report'>,
    Pick<RepairHost, 'buffers' | 'encodingOf'> {
  openFiles(): string[];
  /** Whether git may be run in the agents' folders. */
  isTrusted(): boolean;
  readonly loadTurns: LoadTurns;
  tellAgent(session: Session, text: string): Promise<void>;
}

/** Keeps a journal of every agent's edits, and the store's board in step with it. */
export class ChangeTracker extends DisposableStore {
  readonly #host: ChangeTrackerHost;
  readonly #journalStore: JournalStore;
  readonly #journals: OpenJournals;
  readonly #repair: EncodingRepair;
  readonly #snapshots = new FileSnapshotCache();
  readonly #watches = new Map<string, { watcher: EditWatcher; calls: Disposable }>();
  readonly #due = new Set<string>();
  readonly #worked = new Emitter();
  /** An agent may have changed files by now, with an edit, a command or any other tool. */
  readonly onWork = this.#worked.on;
  readonly #readStaged = async (path: string) => (this.#host.isTrusted() ? readStaged(path) : undefined);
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
      isAnyAgentAtWork: () => this.#watches.size > 0,
      tell: (session, user, agent) => this.#tell(session, user, agent),
    });
    const { store } = host;
    this.own({ dispose: () => void [...this.#watches.keys()].map((id) => this.#unwatch(id)) });
    this.own(store.onSession(({ before, after }) => this.#follow(before, after)));
    this.own(
      store.onRequests(() => this.#repair.isWaiting && this.#inBackground(() => this.#repair.writeFiles())),
    );
    this.own(store.changes.onWanted((id) => this.#inBackground(() => this.#recordEdits(id))));
    for (const session of store.sessions) this.#follow(undefined, session);
  }

  /** An agent may be about to overwrite a file that the user has saved, and they may have undone hunks in it. */
  noteSave(path: string): void {
    if (this.#snapshots.has(path)) this.#snapshots.look(path);
    for (const [id, { files }] of this.#host.store.changes.all)
      if (files.some((file) => file.path === path)) this.#inBackground(() => this.#recount(id, [path]));
  }

  /** Reads a session's newest turns, or all, for the edits that it made while no window was watching. */
  async catchUp(root: Session, isWhole: boolean): Promise<void> {
    const { store, loadTurns, log } = this.#host;
    const family = new LoadedFamily(store, loadTurns);
    try {
      await family.load(root, isWhole).catch((error) => {
        // What is in the journal can be undone while the source is out of reach.
        if (!store.changes.of(root.id)) throw error;
        log.warn(`Could not look for further edits: ${messageOf(error)}`);
      });
      await this.#inTurn(() => this.#recordEdits(root.id).then(() => this.#recount(root.id)));
    } finally {
      family.dispose();
    }
  }

  read<T>(sessionId: string, work: (comparisons: Comparisons) => Promise<T>): Promise<T> {
    return this.#inTurn(() =>
      work(new Comparisons(this.#journals.of(sessionId).journal, this.#host.buffers)),
    );
  }

  /** For work after which the counts may differ. */
  change<T>(sessionId: string, work: (edits: SessionEdits) => Promise<T>): Promise<T> {
    return this.#inTurn(() => work(this.#editsOf(sessionId)).finally(() => this.#publish(sessionId)));
  }

  #follow(before?: Session, after?: Session): void {
    const { store } = this.#host;
    if (before && before.id !== after?.id) {
      this.#unwatch(before.id);
      store.changes.put(before.id, undefined);
    }
    if (!after) return;
    if (before?.id !== after.id && !after.parentId)
      void this.#journalStore
        .summaryOf(after.id)
        .then((kept) => store.changes.of(after.id) ?? store.changes.put(after.id, kept));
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
    await recordEdits(calls, this.#journals.of(rootId).journal, this.#snapshots, async (change, origin) =>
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
    const { changes } = this.#host.store;
    const { journal, summarizer } = this.#journals.of(sessionId);
    const summary = await summarizer.summarize();
    if (JSON.stringify(summary) === JSON.stringify(changes.of(sessionId))) return;
    changes.put(sessionId, summary);
    if (summary) await journal.putSummary(summary);
  }

  #prune(): void {
    if (Date.now() - this.#prunedAt < PRUNE_EVERY_MS) return;
    this.#prunedAt = Date.now();
    this.#journalStore
      .prune()
      .catch((error) => this.#host.log.warn(`Could not drop old edits: ${messageOf(error)}`));
  }

  #editsOf(sessionId: string): SessionEdits {
    return new SessionEdits(this.#journals.of(sessionId).journal, this.#host.buffers);
  }

  #inBackground(work: () => Promise<void>): void {
    this.#inTurn(work).catch((error) =>
      this.#host.report(
        new UserError(t`Patchbay could not record an agent’s edits: ${messageOf(error)}`, 'show-log'),
      ),
    );
  }

  /** One thing at a time: an undo must not begin while the edit that it is for is being recorded. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const { changes } = this.#host.store;
    const result = changes.upToDate.then(work);
    changes.upToDate = result.catch(() => {});
    return result;
  }
}
