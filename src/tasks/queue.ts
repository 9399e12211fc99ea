import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { DisposableStore } from '../common/disposable-store.ts';
import { Emitter } from '../common/emitter.ts';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { Reply } from '../model/reply.ts';
import { isActive, isOutcome } from '../model/session.ts';
import type { SourceStore } from '../model/source-store.ts';
import type { Run, TaskResult } from '../model/task.ts';
import { runOf, sessionIdOf, type Task, withRun } from '../model/task.ts';
import type { RunEnding, Runner } from './runner.ts';
import { FalseStart, Postponed } from './runner.ts';
import { RunningTask } from './running-task.ts';
import type { Phase, QueueState } from './schedule.ts';
import { fileClashOf, follows, Places, schedule } from './schedule.ts';
import { StorageError, type TaskStore } from './task-store.ts';

const MOST_FALSE_STARTS = 3;
const STORAGE_RETRY_MS = 2000;

export interface QueueHost {
  readonly store: SourceStore;
  readonly tasks: TaskStore;
  readonly runner: Runner;
  concurrency(): number;
  /** Whether agents may work in this folder. */
  isTrusted(folder: string): boolean;
  sendReply(requestId: string, reply: Reply): Promise<'accepted' | 'already-answered'>;
  report(error: UserError): void;
}

/** Decides when each task runs, and sees to it that each turn ends once. */
export class TaskQueue extends DisposableStore {
  readonly #host: QueueHost;
  readonly #tasks: TaskStore;
  readonly #running = new Map<string, RunningTask>();
  readonly #sending = new Set<string>();
  readonly #postponed = new Map<string, string>();
  /** Those who wait to hear whether the task that they have just added gets under way. */
  readonly #callers = new Map<string, PromiseWithResolvers<void>>();
  readonly #waits = new Emitter<ReadonlyMap<string, string>>();
  /** Why each task that wants a place has none. */
  readonly onWaits = this.#waits.on;
  readonly #needsUser = new Emitter<Task>();
  readonly onNeedsUser = this.#needsUser.on;
  #isClosed = false;

  constructor(host: QueueHost) {
    super();
    this.#host = host;
    this.#tasks = host.tasks;
    this.own(host.store.onRequests(() => this.#running.size > 0 && this.advance()));
    this.own(
      host.store.onSession(
        ({ before, after }) => after && before?.state !== after.state && this.#followAgain(after.id),
      ),
    );
  }

  /** A task whose folder no window has opened keeps nothing running. */
  get hasWork(): boolean {
    return this.#tasks.active.some(({ project }) => this.#host.isTrusted(project));
  }

  /** These end with the engine, while a turn on a server goes on. */
  get oneShotCount(): number {
    return this.#tasks.active.filter((task) => this.#running.has(task.id) && sessionIdOf(task) === task.id)
      .length;
  }

  /**
   * Resolves once the task is under way, or safely in the queue. If it is refused on the spot this rejects and
   * nothing is left of it, so that the caller can hand it back to be corrected.
   */
  async add(task: Task): Promise<void> {
    if (this.#tasks.get(task.id)) return this.#callers.get(task.id)?.promise;
    const caller = Promise.withResolvers<void>();
    this.#callers.set(task.id, caller);
    const state = this.#state;
    const [, decision] =
      schedule({ ...state, active: [...state.active, task] }).find(([each]) => each === task) ?? [];
    if (decision?.kind === 'start') this.#start(task);
    else this.#acceptAsQueued(task);
    return caller.promise;
  }

  /** Carries on with the tasks that an earlier engine or release left running. */
  recover(): void {
    for (const task of this.#tasks.active) {
      if (runOf(task).state !== 'working' || this.#running.has(task.id)) continue;
      // A prompt leaves only once its session is on disk.
      if (sessionIdOf(task)) this.#start(task);
      else this.#tasks.updateRun(task.id, { state: 'queued' });
    }
    this.advance();
  }

  /** Starts whatever may start, and stops the clock of whatever waits. */
  advance(): void {
    if (this.#isClosed) return;
    const decisions = schedule(this.#state);
    for (const [task, decision] of decisions) {
      if (decision.kind === 'give-up') this.#end(task.id, { outcome: 'stopped', reason: decision.reason });
      else if (decision.kind === 'wait') continue;
      else if (runOf(task).heldReplies) this.#sendHeldReplies(task);
      else this.#start(task);
    }
    for (const [id, running] of this.#running) this.#setClock(this.#tasks.get(id), running);
    this.#waits.emit(
      new Map(decisions.flatMap(([{ id }, each]) => (each.kind === 'wait' ? [[id, each.reason]] : []))),
    );
    if (decisions.some(([, { kind }]) => kind === 'give-up')) this.advance();
  }

  /** Resolves once the task has ended and the disk knows it. */
  async stop(id: string, result: TaskResult = { outcome: 'stopped' }): Promise<void> {
    const running = this.#running.get(id);
    running?.stop(result);
    if (running) await running.ended;
    else this.#end(id, result);
    this.advance();
    await this.#tasks.secureStop(id);
  }

  /** A reply that sets the agent to work again waits on disk for a place. */
  async reply({ id }: Task, requestId: string, reply: Reply): ReturnType<QueueHost['sendReply']> {
    const [task, running] = [this.#tasks.get(id), this.#running.get(id)];
    const endsTurn = reply.kind === 'deny' && !reply.reason?.trim();
    if (!task || !running || endsTurn) return this.#host.sendReply(requestId, reply);
    const { heldReplies } = runOf(task);
    const hasPlace = new Places(this.#state).hasRoomFor(task);
    if (running.repliesUnderWay > 0 || (hasPlace && !heldReplies))
      return this.#withPlace(running, () => this.#host.sendReply(requestId, reply));
    const saving = this.#tasks.put(
      withRun(task, { heldReplies: [...(heldReplies ?? []), { requestId, reply }] }),
    );
    this.advance();
    await saving.catch(this.#host.report);
    return 'accepted';
  }

  /** Tells the turn that `send` begins from one that OpenCode resumes by itself. */
  async followUp({ id }: Task, send: () => Promise<void>): Promise<void> {
    this.#sending.add(id);
    await send().finally(() => this.#sending.delete(id));
  }

  runNext({ id }: Task): void {
    const rank = Math.min(...this.#tasks.active.map((each) => each.rank)) - 1;
    this.#tasks.update(id, { rank, after: undefined });
    this.advance();
  }

  /** The tasks that `task` could run after without waiting for itself. */
  couldPrecede(task: Task): Task[] {
    return this.#tasks.active.filter((other) => !follows(this.#state.taskOf, other, task));
  }

  runAfter(task: Task, first: Task): void {
    if (follows(this.#state.taskOf, first, task))
      throw new UserError(t`These two would wait for each other.`);
    this.#tasks.update(task.id, { after: first.id });
    this.advance();
  }

  /** Turns on a server are left to the next engine. One-shot processes are interrupted. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.dispose();
    const oneShots = this.#tasks.active.filter((task) => sessionIdOf(task) === task.id);
    const reason = t`Patchbay’s engine ended while it ran.`;
    await Promise.allSettled(oneShots.map(({ id }) => this.stop(id, { outcome: 'interrupted', reason })));
    for (const [id, running] of this.#running) this.#tasks.updateRun(id, { workedMs: running.end() });
    await this.#tasks.close(this.hasWork);
  }

  get #state(): QueueState {
    return {
      active: this.#tasks.active,
      concurrency: this.#host.concurrency(),
      taskOf: (id) => this.#tasks.get(id),
      phaseOf: (task) => this.#phaseOf(task),
      obstacleOf: ({ id, project }) =>
        this.#host.isTrusted(project)
          ? this.#postponed.get(id)
          : t`Waits until its folder is opened in a trusted window.`,
    };
  }

  #phaseOf(task: Task): Phase {
    const { state, heldReplies } = runOf(task);
    if (state === 'queued') return 'queued';
    if (this.#running.get(task.id)?.repliesUnderWay) return 'running';
    if (heldReplies) return 'returning';
    return this.#host.store.requestsUnder(sessionIdOf(task) ?? '').length > 0 ? 'asking' : 'running';
  }

  #setClock(task: Task | undefined, running: RunningTask): void {
    const phase = task && this.#phaseOf(task);
    if (phase === 'running') running.resume();
    else if (task && !running.isPaused) {
      running.pause();
      if (phase === 'asking') this.#needsUser.emit(task);
    }
  }

  #acceptAsQueued(task: Task | undefined): void {
    if (!task) return;
    this.#tasks.put(task).then(
      () => this.#answerCaller(task.id),
      (error) => this.#refuse(task.id, error),
    );
    this.advance();
  }

  /** They stay on disk, and their requests out of sight, until all are sent. */
  #sendHeldReplies(task: Task): void {
    const running = this.#running.get(task.id);
    if (!running) return;
    void this.#withPlace(running, async () => {
      for (const { requestId, reply } of runOf(task).heldReplies ?? [])
        await this.#host.sendReply(requestId, reply).catch(this.#host.report);
      this.#tasks.updateRun(task.id, { heldReplies: undefined });
    });
  }

  async #withPlace<T>(running: RunningTask, send: () => Promise<T>): Promise<T> {
    running.repliesUnderWay++;
    try {
      return await send();
    } finally {
      running.repliesUnderWay--;
      this.advance();
    }
  }

  /** A task is at work whenever its session is: after a follow-up, or when OpenCode resumes a turn by itself. */
  #followAgain(sessionId: string): void {
    const [task, session] = [this.#tasks.bySession(sessionId), this.#host.store.session(sessionId)];
    if (!task || !session || this.#isClosed || this.#running.has(task.id)) return;
    const run = runOf(task);
    const isFollowUp = this.#sending.has(task.id);
    const wasNotCutOff =
      !isFollowUp &&
      run.state === 'interrupted' &&
      isOutcome(session.state) &&
      session.state !== 'interrupted';
    if (run.sessionId !== sessionId || isActive(run.state) || !(isActive(session.state) || wasNotCutOff))
      return;

    const isSameTurn = !isFollowUp && this.#host.store.heldTurns(sessionId).at(-1)?.id === run.turnId;
    const clash =
      isSameTurn &&
      fileClashOf(
        task,
        this.#tasks.active.filter(({ id }) => this.#running.has(id)),
      );
    this.#start(withRun(task, { workedMs: isSameTurn ? run.workedMs : 0 }));
    if (clash && isActive(session.state)) {
      const reason = t`OpenCode resumed it while “${clash.title}” may be editing ${clash.name}.`;
      this.#running.get(task.id)?.stop({ outcome: 'stopped', reason });
    }
    this.advance();
  }

  #start(queued: Task): void {
    const { id, title } = queued;
    const task = withRun({ ...queued, updatedAt: Date.now() }, { state: 'working', reason: undefined });
    const running = new RunningTask(
      task,
      (workedMs) => this.#tasks.updateRun(id, { workedMs }),
      (reason) => this.#host.report(new UserError(t`“${title}” is being stopped. ${reason}`)),
    );
    this.#running.set(id, running);
    // Recording the session writes all of this again, and fails the start if the disk refuses.
    this.#tasks.put(task).catch((error) => sessionIdOf(task) && this.#host.report(error));
    void this.#run(task, running).then((settle) => {
      const workedMs = running.end();
      this.#running.delete(id);
      if (this.#isClosed && sessionIdOf(this.#tasks.get(id) ?? task) !== id) return;
      settle(workedMs);
      this.#followAgain(runOf(this.#tasks.get(id) ?? task).sessionId ?? '');
      this.advance();
    });
  }

  /** Resolves to what is to be done about the way that the run ended. */
  async #run(task: Task, running: RunningTask): Promise<(workedMs: number) => void> {
    const { id } = task;
    const { signal } = running;
    const setSession = (session: Partial<Run>) =>
      this.#tasks.put(withRun(this.#tasks.get(id) ?? task, session));
    const noSession = { sessionId: undefined, oneShot: undefined };
    const work = this.#host.runner({
      task,
      signal,
      recordSession: async (session) => {
        signal.throwIfAborted();
        await setSession(session).catch((error) => {
          this.#tasks.updateRun(id, noSession);
          throw error;
        });
        this.#answerCaller(id);
      },
      forgetSession: () => setSession(noSession).catch(this.#host.report),
    });
    // Until the prompt can leave there is nothing to wind down, so Stop need not wait for a slow start.
    const calledOff = once(signal, 'abort').then(() =>
      sessionIdOf(this.#tasks.get(id) ?? task) ? work : Promise.reject(signal.reason),
    );
    try {
      const ending = await Promise.race([work, calledOff]);
      const stopResult = ending.outcome === 'stopped' ? running.stopResult : undefined;
      return (workedMs) => this.#end(id, { ...ending, ...stopResult }, workedMs);
    } catch (error) {
      return () => (running.stopResult ? this.#end(id, running.stopResult) : this.#notStarted(task, error));
    }
  }

  #notStarted(task: Task, error: unknown): void {
    const { id } = task;
    const falseStarts = (runOf(task).falseStarts ?? 0) + 1;
    if (error instanceof Postponed) {
      this.#postpone(id, error.message, error.until);
      this.#acceptAsQueued(this.#tasks.get(id));
    } else if (error instanceof FalseStart && falseStarts <= MOST_FALSE_STARTS)
      this.#postpone(id, error.message, sleep(250 * falseStarts), { falseStarts });
    else if (this.#callers.has(id)) this.#refuse(id, error);
    else if (error instanceof StorageError) this.#postpone(id, error.message, sleep(STORAGE_RETRY_MS));
    else this.#end(id, { outcome: 'failed', reason: messageOf(error) });
  }

  #postpone(id: string, reason: string, until: Promise<unknown>, changes: Partial<Run> = {}): void {
    this.#postponed.set(id, reason);
    this.#tasks.updateRun(id, { ...changes, state: 'queued' });
    void until.then(() => this.#postponed.delete(id) && this.advance());
  }

  #answerCaller(id: string): void {
    this.#callers.get(id)?.resolve();
    this.#callers.delete(id);
  }

  #refuse(id: string, error: unknown): void {
    const caller = this.#callers.get(id);
    if (!caller) return;
    this.#callers.delete(id);
    this.#running.get(id)?.stop({ outcome: 'stopped' });
    this.#tasks
      .remove(id)
      .catch(this.#host.report)
      .then(() => caller.reject(error));
  }

  #end(id: string, { outcome, reason, answer, turnId, followUp }: RunEnding, workedMs?: number): void {
    const task = this.#tasks.get(id);
    this.#answerCaller(id);
    if (!task || isOutcome(runOf(task).state)) return;
    // An ending that knows no turn leaves what is known of the last one.
    const turn = turnId ? { answer, turnId, followUp } : {};
    const ended = {
      state: outcome,
      reason,
      heldReplies: undefined,
      workedMs: workedMs ?? runOf(task).workedMs,
    };
    this.#tasks.update(id, { ...withRun(task, { ...ended, ...turn }), updatedAt: Date.now() });
    // The tasks that waited for this one no longer depend on its record, which may be deleted.
    if (outcome === 'done')
      for (const next of this.#tasks.active)
        if (next.after === id) this.#tasks.update(next.id, { after: undefined });
  }
}
