import type { Disposable } from './emitter.ts';

export interface Throttled extends Disposable {
  schedule(): void;
  /** Like `schedule`, without waiting for the interval to pass. */
  hurry(): void;
  /** Lets this long pass before the next run, in place of the interval. */
  rest(ms: number): void;
}

/** Runs `work` as soon as the current burst of calls is over, then at most once per interval. */
export function throttle(intervalMs: number, work: () => void): Throttled {
  let resting: ReturnType<typeof setTimeout> | undefined;
  let isDue = false;
  let isDisposed = false;

  function run(): void {
    if (!isDue || isDisposed) return;
    isDue = false;
    rest(intervalMs);
    work();
  }

  function rest(ms: number): void {
    clearTimeout(resting);
    resting = setTimeout(() => {
      resting = undefined;
      run();
    }, ms);
  }

  return {
    rest,
    schedule() {
      if (!isDue && !resting) queueMicrotask(run);
      isDue = true;
    },
    hurry() {
      queueMicrotask(run);
      isDue = true;
    },
    dispose() {
      isDisposed = true;
      clearTimeout(resting);
    },
  };
}
