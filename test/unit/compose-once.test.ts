import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Once } from '../../src/compose/once.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

it('drops the second click even if the first is already done, and takes a later one', async () => {
  const [once, fork] = [new Once(500), vi.fn()];
  await once.run(['fork', 'a'], fork);
  vi.advanceTimersByTime(200);
  await once.run(['fork', 'a'], fork);
  expect(fork).toHaveBeenCalledTimes(1);
  await once.run(['fork', 'b'], fork);
  vi.advanceTimersByTime(300);
  await once.run(['fork', 'a'], fork);
  expect(fork).toHaveBeenCalledTimes(3);
});

it('drops repeats for as long as the action runs, and runs it again after it has failed', async () => {
  const { promise, reject } = Promise.withResolvers();
  const [once, retry] = [new Once(500), vi.fn().mockReturnValueOnce(promise)];
  const first = once.run(['retry'], retry);
  vi.advanceTimersByTime(60_000);
  await once.run(['retry'], retry);
  expect(retry).toHaveBeenCalledTimes(1);
  reject(new Error('No server'));
  await expect(first).rejects.toThrow('No server');
  await once.run(['retry'], retry);
  expect(retry).toHaveBeenCalledTimes(2);
});
