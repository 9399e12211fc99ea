import { Emitter } from '../common/emitter.ts';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { isActive } from '../model/session.ts';
import type { SourceHost } from '../sources/source.ts';
import { Records } from './records.ts';
import type { Task } from './task.ts';

/** How many ended tasks are kept for each folder. */
export const HISTORY = 200;

export interface TaskChange {
  readonly before?: Task;
  readonly after?: Task;
}

/** This window's tasks, in memory at once and on disk right after. */
export class Ledger {
  readonly #tasks = new Map<string, Task>();
  readonly tasks: ReadonlyMap<string, Task> = this.#tasks;
  readonly #records: Records;
  readonly #changed = new Emitter<TaskChange>();
  readonly onChange = this.#changed.on;
  #isClosed = false;

  constructor(private readonly host: SourceHost) {
    this.#records = new Records(host);
  }

  /** By its own id or by that of its session. */
  find(id: string): Task | undefined {
    return this.#tasks.get(id) ?? this.#tasks.values().find(({ sessionId }) => sessionId === id);
  }

  /** Resolves once it is on disk. A failure is reported, so only a caller that depends on it need wait. */
  put(after: Task, options?: { fsync: boolean }): Promise<void> {
    if (this.#isClosed) return Promise.resolve();
    const before = this.#tasks.get(after.id);
    this.#tasks.set(after.id, after);
    const saving = this.#records.save(after, options);
    this.#reportFailure(saving);
    this.#changed.emit({ before, after });
    if (!isActive(after.state)) this.#prune(after.folder);
    return saving;
  }

  update(id: string, changes: Partial<Task>, options?: { fsync: boolean }): Promise<void> {
    const task = this.#tasks.get(id);
    return task ? this.put({ ...task, ...changes }, options) : Promise.resolve();
  }

  remove(id: string): void {
    const before = this.#tasks.get(id);
    if (!before || this.#isClosed) return;
    this.#tasks.delete(id);
    this.#reportFailure(this.#records.remove(before));
    this.#changed.emit({ before });
  }

  /** Takes in what earlier windows left of a folder's tasks. */
  async adopt(folder: string, onMore: () => void): Promise<Task[]> {
    const tasks = await this.#records.adopt(folder, onMore);
    for (const task of tasks) this.#tasks.set(task.id, task);
    for (const after of tasks) this.#changed.emit({ after });
    return tasks;
  }

  /** After this, the tasks are another window's to take. */
  close(): Promise<void> {
    this.#isClosed = true;
    return this.#records.close();
  }

  #prune(folder: string): void {
    const tasks = [...this.#tasks.values()].filter((task) => task.folder === folder);
    const ended = tasks.filter(({ state }) => !isActive(state)).sort((a, b) => b.updatedAt - a.updatedAt);
    for (const { id } of ended.slice(HISTORY)) this.remove(id);
  }

  #reportFailure(writing: Promise<void>): void {
    writing.catch((error) =>
      this.host.report(new UserError(t`A task’s record could not be written. ${messageOf(error)}`)),
    );
  }
}
