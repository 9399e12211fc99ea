import { rmSync, writeFileSync } from 'node:fs';
import PQueue from 'p-queue';
import { Emitter } from '../common/emitter.ts';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { isActive } from '../model/session.ts';
import type { Run } from '../model/task.ts';
import { runOf, sessionIdOf, type Task, withRun } from '../model/task.ts';
import { homePaths } from '../platform/home.ts';
import { setAsideDamaged, TaskFiles } from './task-files.ts';

/** How many ended tasks are kept for each project. */
export const HISTORY = 200;
const RETRY_MS = 2000;

export interface TaskChange {
  readonly before?: Task;
  readonly after?: Task;
}

export class StorageError extends UserError {
  constructor(cause: unknown) {
    super(t`A task’s record could not be written. ${messageOf(cause)}`);
  }
}

/** All tasks, in memory at once and on disk right after. What the disk refuses is written again until it fits. */
export class TaskStore {
  readonly #tasks = new Map<string, Task>();
  readonly #idsBySession = new Map<string, string>();
  readonly #files: TaskFiles;
  readonly #unfinishedNote: string;
  /** Each task's writes keep their order, and hold up no other's. */
  readonly #writes = new Map<string, PQueue>();
  readonly #unsaved = new Set<string>();
  readonly #retries = setInterval(() => this.#saveUnsaved(), RETRY_MS).unref();
  readonly #changed = new Emitter<TaskChange>();
  readonly onChange = this.#changed.on;
  #isClosed = false;

  constructor(
    home: string,
    private readonly report: (error: UserError) => void,
  ) {
    this.#files = new TaskFiles(home);
    this.#unfinishedNote = homePaths(home).unfinished;
  }

  get all(): Task[] {
    return [...this.#tasks.values()];
  }

  get active(): Task[] {
    return this.all.filter((task) => isActive(runOf(task).state));
  }

  /** False while the disk lacks something. */
  get isSaved(): boolean {
    return this.#unsaved.size === 0;
  }

  get(id: string): Task | undefined {
    return this.#tasks.get(id);
  }

  /** By any session that was recorded for it. */
  bySession(sessionId: string): Task | undefined {
    return this.#tasks.get(this.#idsBySession.get(sessionId) ?? sessionId);
  }

  /** Only by the session that now stands behind it. */
  byCurrentSession(sessionId: string): Task | undefined {
    const task = this.bySession(sessionId);
    return task && sessionIdOf(task) === sessionId ? task : undefined;
  }

  async load(): Promise<void> {
    const { tasks, damaged } = await this.#files.read();
    for (const task of tasks) this.#set(task.id, task);
    for (const file of damaged) this.report(await setAsideDamaged(file));
  }

  /** Rejects with a StorageError if it is not on disk. */
  async put(task: Task): Promise<void> {
    const before = this.#tasks.get(task.id);
    const saving = this.#write(task.id, async () => {
      if (isActive(runOf(task).state)) writeFileSync(this.#unfinishedNote, '');
      await this.#files.save(task);
      if (before && before.project !== task.project) await this.#files.remove(before);
    });
    this.#set(task.id, task);
    if (!isActive(runOf(task).state)) this.#prune(task.project);
    await saving;
  }

  /** For a change that need not be on disk before anything else happens. A failure is reported. */
  update(id: string, changes: Partial<Task>): void {
    const task = this.#tasks.get(id);
    if (task) this.#inBackground(() => this.put({ ...task, ...changes }));
  }

  updateRun(id: string, changes: Partial<Run>): void {
    const task = this.#tasks.get(id);
    if (task) this.update(id, withRun(task, changes));
  }

  /** Rejects unless the next engine would find the task as it is now, or at least stopped. */
  async secureStop(id: string): Promise<void> {
    await this.#writes.get(id)?.onIdle();
    const task = this.#tasks.get(id);
    if (task && this.#unsaved.has(id))
      await this.#files.noteStopped(task).catch((error) => Promise.reject(new StorageError(error)));
  }

  async remove(id: string): Promise<void> {
    const task = this.#tasks.get(id);
    if (!task) return;
    const removing = this.#write(id, () => this.#files.remove(task));
    this.#set(id, undefined);
    await removing;
  }

  /** Later changes stay in memory, since the files are then the next engine's. */
  async close(hasWork: boolean): Promise<void> {
    clearInterval(this.#retries);
    this.#saveUnsaved();
    this.#isClosed = true;
    await Promise.all([...this.#writes.values()].map((writes) => writes.onIdle()));
    if (!hasWork && this.isSaved) rmSync(this.#unfinishedNote, { force: true });
  }

  #set(id: string, after: Task | undefined): void {
    const before = this.#tasks.get(id);
    for (const sessionId of sessionIdsOf(before)) this.#idsBySession.delete(sessionId);
    for (const sessionId of sessionIdsOf(after)) this.#idsBySession.set(sessionId, id);
    if (after) this.#tasks.set(id, after);
    else this.#tasks.delete(id);
    this.#changed.emit({ before, after });
  }

  async #write(id: string, write: () => Promise<void>): Promise<void> {
    if (this.#isClosed) throw new StorageError(t`Patchbay is shutting down.`);
    const writes = this.#writes.get(id) ?? new PQueue({ concurrency: 1 });
    this.#writes.set(id, writes);
    const writing = writes.add(async () => {
      try {
        await write();
        this.#unsaved.delete(id);
      } catch (error) {
        if (this.#tasks.has(id)) this.#unsaved.add(id);
        throw new StorageError(error);
      }
    });
    void writes.onIdle().then(() => writes.size + writes.pending === 0 && this.#writes.delete(id));
    await writing;
  }

  #saveUnsaved(): void {
    for (const id of this.#unsaved) this.update(id, {});
  }

  /** A full disk is reported once, however many writes it refuses. */
  #inBackground(write: () => Promise<void>): void {
    const isNews = this.isSaved && !this.#isClosed;
    write().catch((error) => isNews && this.report(error));
  }

  #prune(project: string): void {
    const ended = this.all.filter((task) => task.project === project && !isActive(runOf(task).state));
    for (const { id } of ended.sort((a, b) => b.updatedAt - a.updatedAt).slice(HISTORY))
      this.#inBackground(() => this.remove(id));
  }
}

function sessionIdsOf(task: Task | undefined): string[] {
  const { sessionId, oneShot } = task ? runOf(task) : {};
  return [sessionId, oneShot?.sessionId, oneShot?.rootId].filter((id) => id !== undefined);
}
