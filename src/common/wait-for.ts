import type { Subscribe } from './emitter.ts';

/** The first truthy result of `look`, which runs now and after each event. Undefined if the time runs out first. */
export function waitFor<T>(events: readonly Subscribe[], look: () => T | undefined | false): Promise<T>;
export function waitFor<T>(
  events: readonly Subscribe[],
  look: () => T | undefined | false,
  timeoutMs: number | undefined,
): Promise<T | undefined>;
export async function waitFor<T>(
  events: readonly Subscribe[],
  look: () => T | undefined | false,
  timeoutMs?: number,
): Promise<T | undefined> {
  const { promise, resolve } = Promise.withResolvers<T | undefined>();
  function check(): void {
    const result = look();
    if (result) resolve(result);
  }
  const listeners = events.map((subscribe) => subscribe(check));
  const timer = timeoutMs === undefined ? undefined : setTimeout(resolve, timeoutMs);
  try {
    check();
    return await promise;
  } finally {
    clearTimeout(timer);
    for (const listener of listeners) listener.dispose();
  }
}

export function nextEvent(...events: Subscribe[]): Promise<unknown> {
  let looks = 0;
  return waitFor(events, () => looks++ > 0);
}
