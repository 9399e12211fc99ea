/** Beyond this a timer overflows and fires at once. */
const LONGEST_MS = 2 ** 31 - 1;

/** Counts a task's working time towards its limit. It stands still while the task waits for the user. */
export class TimeLimit {
  #counted: number;
  #running?: { since: number; timer: NodeJS.Timeout };

  constructor(
    workedMs: number,
    private readonly limitMs: number,
    private readonly onTimeUp: () => void,
  ) {
    this.#counted = workedMs;
    this.resume();
  }

  get workedMs(): number {
    return this.#counted + (this.#running ? performance.now() - this.#running.since : 0);
  }

  get isPaused(): boolean {
    return !this.#running;
  }

  resume(): void {
    this.#running ??= {
      since: performance.now(),
      timer: setTimeout(this.onTimeUp, Math.min(this.limitMs - this.#counted, LONGEST_MS)).unref(),
    };
  }

  pause(): void {
    if (!this.#running) return;
    this.#counted = this.workedMs;
    clearTimeout(this.#running.timer);
    this.#running = undefined;
  }
}
