import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { throttle } from '../../src/common/throttle.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test('a rest holds work back for its whole length, and loses none', async () => {
  const work = vi.fn();
  const throttled = throttle(100, work);
  throttled.schedule();
  await vi.advanceTimersByTimeAsync(50);
  throttled.rest(500);
  throttled.schedule();
  await vi.advanceTimersByTimeAsync(499);
  expect(work).toHaveBeenCalledTimes(1);
  await vi.advanceTimersByTimeAsync(1);
  expect(work).toHaveBeenCalledTimes(2);
});
