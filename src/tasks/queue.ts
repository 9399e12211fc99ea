import { once } from 'node:events';
import { Emitter } from '../common/emitter.ts';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { isActive, isOutcome } from '../model/session.ts';
import { isBeforeBoot } from '../platform/boot.ts';
import type { SourceHost } from '../sources/source.ts';
import type { Ledger } from './ledger.ts';
import { follows, schedule } from './schedule.ts';
import type { Result, Runner, Task } from './task.ts';
import { TimeLimit } from './time-limit.ts';

const STOPPED: Result = { outcome: 'stopped' };
const WINDOW_CLOSED: Result = { outcome: 'interrupted', reason: t`Its window closed while it ran.` };
const PUT_BACK = { state: 'queued', hadFalseStart: true } as const;

interface Running {
  /** Aborted with the result that the task is to have. */
  readonly stopper: AbortController;
  readonly clock: TimeLimit;
  readonly ended: Promise<void>;
}

/** Decides when each task runs, and sees to it that each ends once. */
export class Queue {
  readonly #running = new Map<string, Running>();
  /** Those who wait to hear whether the task that they just added gets under way. */
  readonly #callers = new Map<string, PromiseWithResolvers<void>>();
  readonly #waits = new Emitter<{ task: Task; reason: string }>();
  readonly onWait = this.#waits.on;
  readonly #needsUser = new Emitter<Task>();
  readonly onNeedsUser = this.#needsUser.on;
  #isClosing = false;

  constructor(
    private readonly host: SourceHost,
    private readonly ledger: Ledger,
    private readonly runner: Runner,
    private readonly concurrency: () => number,
  ) {}

  /**
   * Resolves once the task is under way, or safely in the queue. If it is refused on the spot this
   * rejects and nothing is left of it, so that the caller can hand it back to be corrected.
   */
  async add(task: Task): Promise<void> {
    if (this.#isClosing) throw new UserError(t`Patchbay is shutting down.`);
    const [, decision] =
      schedule(new Map(this.ledger.tasks).set(task.id, task), this.concurrency()).find(
        ([each]) => each === task,
      ) ?? [];
    if (decision?.kind !== 'start') {
      const saving = this.ledger.put(task);
      this.advance();
      return saving;
    }
    const caller = Promise.withResolvers<void>();
    this.#callers.set(task.id, caller);
    this.#start(task);
    return caller.promise.finally(() => this.#callers.delete(task.id));
  }

  /** Carries on with these folders' tasks from where earlier windows left them. */
  async restore(...folders: string[]): Promise<void> {
    const again = () => void this.restore(...folders).catch(this.host.report);
    const adopted = await Promise.all(folders.map((folder) => this.ledger.adopt(folder, again)));
    for (const task of adopted.flat()) {
      if (task.state !== 'working' || this.#isClosing) continue;
      if (task.sessionId) this.#start(task);
      // The note of its session is not flushed, so after a power cut its absence proves nothing.
      else if (isBeforeBoot(task.updatedAt)) this.#end(task.id, WINDOW_CLOSED);
      else void this.ledger.update(task.id, PUT_BACK);
    }
    this.advance();
  }

  /** Starts whatever may start. */
  advance(): void {
    if (this.#isClosing) return;
    const decisions = schedule(this.ledger.tasks, this.concurrency());
    for (const [task, decision] of decisions) {
      if (decision.kind === 'start') this.#start(task);
      else if (decision.kind === 'wait') this.#waits.emit({ task, reason: decision.reason });
      else this.#end(task.id, { ...STOPPED, reason: decision.reason });
    }
    if (decisions.some(([, { kind }]) => kind === 'give-up')) this.advance();
  }

  async stop(id: string): Promise<void> {
    const running = this.#running.get(id);
    running?.stopper.abort(STOPPED);
    if (running) return running.ended;
    this.#end(id, STOPPED);
    this.advance();
  }

  runNext(task: Task): void {
    const rank = Math.min(...this.ledger.tasks.values().map((each) => each.rank)) - 1;
    void this.ledger.update(task.id, { rank, after: undefined });
    this.advance();
  }

  /** The tasks that `task` could run after without waiting for itself. */
  couldPrecede(task: Task): Task[] {
    const { tasks } = this.ledger;
    return [...tasks.values()].filter((other) => isActive(other.state) && !follows(tasks, other, task));
  }

  runAfter(task: Task, first: Task): void {
    if (follows(this.ledger.tasks, first, task)) throw new UserError(t`These two would wait for each other.`);
    void this.ledger.update(task.id, { after: first.id });
    this.advance();
  }

  /** To be called whenever requests come or go. */
  checkClocks(): void {
    for (const [id, { clock }] of this.#running) {
      const task = this.ledger.tasks.get(id);
      if (!task?.sessionId || this.host.store.requestsUnder(task.sessionId).length === 0) clock.resume();
      else if (clock.pause()) {
        void this.ledger.update(id, { workedMs: clock.workedMs });
        this.#needsUser.emit(task);
      }
    }
  }

  /** A task on the server goes on without its window. A process of the window's own cannot. */
  async close(): Promise<void> {
    this.#isClosing = true;
    const closing = [...this.#running].map(async ([id, { stopper, clock, ended }]) => {
      const { sessionId, isOneShot } = this.ledger.tasks.get(id) ?? {};
      clock.pause();
      if (sessionId && !isOneShot) return this.ledger.update(id, { workedMs: clock.workedMs });
      stopper.abort(WINDOW_CLOSED);
      if (sessionId) return ended;
      if (stopper.signal.reason !== WINDOW_CLOSED) return this.#end(id, stopper.signal.reason);
      return this.ledger.update(id, PUT_BACK);
    });
    await Promise.allSettled(closing);
    await this.ledger.close();
  }

  #start(task: Task): void {
    const stopper = new AbortController();
    const clock = new TimeLimit(task.workedMs, task.timeoutMinutes * 60_000, () => {
      const reason =
        task.timeoutMinutes === 1
          ? t`It reached its limit of 1 minute.`
          : t`It reached its limit of ${task.timeoutMinutes} minutes.`;
      stopper.abort({ ...STOPPED, reason });
      this.host.report(new UserError(t`“${task.title}” is being stopped. ${reason}`));
    });
    const ended = this.#run(task, stopper.signal).finally(() => {
      clock.pause();
      this.#running.delete(task.id);
      this.#callers.get(task.id)?.resolve();
      this.advance();
    });
    this.#running.set(task.id, { stopper, clock, ended });
  }

  async #run(task: Task, signal: AbortSignal): Promise<void> {
    const { id } = task;
    // This slow write runs while the session is being made, so the prompt waits only for the quick one.
    const marked = this.ledger.put({ ...task, state: 'working', updatedAt: Date.now() });
    const running = this.runner({
      task,
      signal,
      begin: async (session) => {
        signal.throwIfAborted();
        await Promise.all([marked, this.ledger.update(id, session, { fsync: false })]);
        this.#callers.get(id)?.resolve();
        this.#callers.delete(id);
      },
    });
    // Until the prompt leaves there is nothing to wind down, so Stop need not wait for a slow start.
    const calledOff = once(signal, 'abort').then(() =>
      this.ledger.tasks.get(id)?.sessionId ? running : Promise.reject(signal.reason),
    );
    try {
      const result = await Promise.race([running, calledOff]);
      const wasStoppedHere = signal.aborted && result.outcome === 'stopped';
      this.#end(id, wasStoppedHere ? { ...result, ...signal.reason } : result);
    } catch (error) {
      const caller = this.#callers.get(id);
      if (this.#isClosing) return;
      if (signal.aborted) return this.#end(id, signal.reason);
      if (!caller) return this.#end(id, { outcome: 'failed', reason: messageOf(error) });
      this.ledger.remove(id);
      caller.reject(error);
    }
  }

  #end(id: string, { outcome, reason, answer }: Result): void {
    const task = this.ledger.tasks.get(id);
    if (!task || isOutcome(task.state)) return;
    void this.ledger.update(id, { state: outcome, reason, answer, updatedAt: Date.now() });
    // Those that waited for it no longer depend on its record, which may be deleted.
    const freed = [...this.ledger.tasks.values()].filter(
      ({ after, state }) => after === id && state === 'queued',
    );
    if (outcome === 'done') for (const each of freed) void this.ledger.update(each.id, { after: undefined });
  }
}
