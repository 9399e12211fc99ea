import { t } from '../common/l10n.ts';
import type { TaskResult } from '../model/task.ts';
import { runOf, type Task } from '../model/task.ts';
import { TimeLimit } from './time-limit.ts';

/** A killed engine loses at most this much of the time that a task has worked. */
const CHECKPOINT_MS = 10_000;

/** A task from its start to its end: its time limit, and the way to stop it. */
export class RunningTask {
  readonly #stopper = new AbortController();
  readonly #limit: TimeLimit;
  readonly #checkpoints: NodeJS.Timeout;
  readonly #ended = Promise.withResolvers<void>();
  readonly ended = this.#ended.promise;
  readonly signal = this.#stopper.signal;
  /** How many of the user's replies are on their way. They have the task's place back already. */
  repliesUnderWay = 0;

  constructor(
    task: Task,
    private readonly saveWorkedMs: (workedMs: number) => void,
    onTimeUp: (reason: string) => void,
  ) {
    const { timeoutMinutes } = task;
    this.#limit = new TimeLimit(runOf(task).workedMs, timeoutMinutes * 60_000, () => {
      if (this.signal.aborted) return;
      const reason =
        timeoutMinutes === 1
          ? t`It reached its limit of 1 minute.`
          : t`It reached its limit of ${timeoutMinutes} minutes.`;
      this.stop({ outcome: 'stopped', reason });
      onTimeUp(reason);
    });
    this.#checkpoints = setInterval(
      () => this.isPaused || saveWorkedMs(this.#limit.workedMs),
      CHECKPOINT_MS,
    ).unref();
  }

  get isPaused(): boolean {
    return this.#limit.isPaused;
  }

  /** The result that the task is to have, if it was stopped here. */
  get stopResult(): TaskResult | undefined {
    return this.signal.reason;
  }

  stop(result: TaskResult): void {
    this.#stopper.abort(result);
  }

  pause(): void {
    if (this.isPaused) return;
    this.#limit.pause();
    this.saveWorkedMs(this.#limit.workedMs);
  }

  resume(): void {
    this.#limit.resume();
  }

  /** Returns the time that it has worked. */
  end(): number {
    clearInterval(this.#checkpoints);
    this.#limit.pause();
    this.#ended.resolve();
    return this.#limit.workedMs;
  }
}
