import { DisposableStore } from '../common/disposable-store.ts';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { Extras } from '../model/message.ts';
import { isActive, isOutcome, type Session } from '../model/session.ts';
import type { Source, SourceHost } from '../sources/source.ts';
import { Ledger } from './ledger.ts';
import { Queue } from './queue.ts';
import { Rows } from './rows.ts';
import { type RunnerOptions, Runners } from './runner.ts';
import { newTask, type Order, type Result, type Task } from './task.ts';

export interface TaskOptions extends RunnerOptions {
  concurrency(): number;
}

/** Delegated tasks: their queue, and the rows of those that no server shows. */
export class TaskSource extends DisposableStore implements Source {
  readonly ledger: Ledger;
  readonly queue: Queue;
  readonly runners: Runners;
  readonly #rows: Rows;

  constructor(
    host: SourceHost,
    private readonly options: TaskOptions,
  ) {
    super();
    this.ledger = new Ledger(host);
    this.runners = new Runners(host, options);
    this.queue = new Queue(host, this.ledger, (run) => this.runners.run(run), options.concurrency);
    this.#rows = this.own(new Rows(host.store, this.ledger));
    this.own(this.queue.onWait(({ task, reason }) => this.#rows.explain(task, reason)));
    this.own(host.store.onRequests(() => this.queue.checkClocks()));
  }

  /** Adds a task and waits for its end. The signal stops it. */
  async perform(order: Order, signal: AbortSignal): Promise<Result> {
    if (signal.aborted) return { outcome: 'stopped' };
    const task = newTask(order);
    const { promise, resolve } = Promise.withResolvers<Result>();
    const stop = () => void this.queue.stop(task.id);
    const watching = this.ledger.onChange(({ before, after }) => {
      if ((after ?? before)?.id !== task.id) return;
      if (!after) resolve({ outcome: 'stopped', reason: t`The task was deleted.` });
      else if (isOutcome(after.state))
        resolve({ outcome: after.state, reason: after.reason, answer: after.answer });
    });
    signal.addEventListener('abort', stop);
    try {
      await this.queue.add(task);
      return await promise;
    } finally {
      watching.dispose();
      signal.removeEventListener('abort', stop);
    }
  }

  taskOf({ id }: Pick<Session, 'id'>): Task {
    const task = this.ledger.find(id);
    if (task) return task;
    throw new UserError(t`This window has no record of that task: it is another window’s, or too old.`);
  }

  async loadTurns(session: Session): Promise<void> {
    this.#rows.showTurn(this.taskOf(session));
  }

  /** Continues the task as a conversation, which the server takes over. */
  async send(row: Session, text: string, extras?: Extras): Promise<void> {
    const { id, sessionId = '' } = this.taskOf(row);
    const opencode = await this.options.opencode();
    await opencode.prepare(row.folder);
    void this.ledger.update(id, { isOneShot: false });
    await opencode.send({ ...row, id: sessionId }, text, extras);
  }

  stop({ id }: Session): Promise<void> {
    return this.queue.stop(id);
  }

  rename({ id }: Session, title: string): Promise<void> {
    return this.ledger.update(id, { title });
  }

  async remove(row: Session): Promise<void> {
    const { id, sessionId, isOneShot } = this.taskOf(row);
    if (sessionId && isOneShot) await this.runners.removeOneShot(row.folder, sessionId);
    else if (sessionId) await this.#removeFromServer({ ...row, id: sessionId });
    this.ledger.remove(id);
  }

  async reply(): Promise<never> {
    throw new UserError(t`A task asks only through its session.`);
  }

  async diagnose(): Promise<string[]> {
    const tasks = [...this.ledger.tasks.values()];
    const active = tasks.filter(({ state }) => isActive(state)).length;
    return [
      `Runner: ${this.options.runner()}, ${this.options.concurrency()} at a time`,
      `${active} queued or running, ${tasks.length - active} ended`,
    ];
  }

  override async dispose(): Promise<void> {
    super.dispose();
    await this.queue.close();
  }

  async #removeFromServer(session: Session): Promise<void> {
    const opencode = await this.options.opencode();
    await opencode.prepare(session.folder);
    await opencode.remove(session).catch((error) => {
      // With the server at hand, a failure that offers no remedy is that of a session deleted elsewhere.
      if (!(error instanceof UserError) || error.remedies.length > 0) throw error;
    });
  }
}
