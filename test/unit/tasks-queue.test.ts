import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { UserError } from '../../src/common/errors.ts';
import { Ledger } from '../../src/tasks/ledger.ts';
import { Queue } from '../../src/tasks/queue.ts';
import { newTask } from '../../src/tasks/task.ts';
import { HISTORY } from '../../src/tasks/task-store.ts';
import { createHost } from '../rig/host.ts';
import { createSandbox } from '../rig/sandbox.ts';
import { order } from './tasks-fixtures.ts';

function machine() {
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  const storage = join(sandbox.root, 'storage/tasks');
  const files = () =>
    readdirSync(storage, { recursive: true }).flatMap((name) =>
      /json/.test(name) ? join(storage, name) : [],
    );
  return { files, window: (concurrency = 1) => openWindow(createHost(sandbox), concurrency) };
}

/** A queue whose tasks run until the test ends them. */
function openWindow(host, concurrency) {
  const ledger = new Ledger(host);
  const [started, resumed, endings] = [[], [], new Map()];
  async function runner({ task, signal, begin }) {
    if (task.model === 'wrong') throw new UserError('No such model.');
    const { promise, resolve } = Promise.withResolvers();
    endings.set(task.title, resolve);
    signal.addEventListener('abort', () => resolve({ outcome: 'stopped' }));
    if (!task.sessionId) await begin({ sessionId: task.title });
    (task.sessionId ? resumed : started).push(task.title);
    return promise;
  }
  const queue = new Queue(host, ledger, runner, () => concurrency);
  onTestFinished(() => queue.close());
  const task = (title) => ledger.tasks.values().find((each) => each.title === title);
  return {
    ...{ host, ledger, queue, started, resumed, task },
    add: (title, more) => queue.add(newTask(order(title, more))),
    inState: (wanted) =>
      [...ledger.tasks.values()].flatMap(({ state, title }) => (state === wanted ? title : [])),
    async end(title, outcome = 'done') {
      await expect.poll(() => [...started, ...resumed]).toContain(title);
      endings.get(title)({ outcome, answer: `From ${title}` });
      await expect.poll(() => task(title).state).toBe(outcome);
    },
  };
}

it('runs no more than it may at once, in order, except for one that is to run next', async () => {
  const { add, end, queue, task, inState } = machine().window(2);
  await Promise.all(['a', 'b', 'c', 'd', 'e'].map((title) => add(title)));
  expect(inState('working')).toEqual(['a', 'b']);
  queue.runNext(task('e'));
  await end('a');
  expect(inState('working')).toEqual(['b', 'e']);
  await queue.stop(task('c').id);
  await end('b');
  expect(inState('working')).toEqual(['d', 'e']);
  expect(inState('stopped')).toEqual(['c']);
});

it('never has two tasks edit one file together, and holds up no other', async () => {
  const { add, end, inState } = machine().window(9);
  await add('first', { files: ['/project/src/a.js'] });
  await add('same file', { files: ['/project/src/a.js'], access: 'ask' });
  await add('its folder', { files: ['/project/src'] });
  await add('reader', { files: ['/project/src/a.js'], access: 'read' });
  await add('elsewhere', { files: ['/project/src2/a.js'] });
  expect(inState('queued')).toEqual(['same file', 'its folder']);
  await end('first');
  expect(inState('queued')).toEqual(['its folder']);
  await end('same file');
  expect(inState('queued')).toEqual([]);
});

it('runs a task after another only if that one gets done, and refuses a circle', async () => {
  const { add, end, queue, task, inState } = machine().window(9);
  await add('a');
  await add('b', { after: task('a').id });
  await add('c', { after: task('b').id });
  await add('d', { after: task('c').id });
  expect(() => queue.runAfter(task('b'), task('d'))).toThrow('wait for each other');
  expect(queue.couldPrecede(task('c')).map(({ title }) => title)).toEqual(['a', 'b']);
  await end('a');
  expect(inState('working')).toEqual(['b']);
  await end('b', 'failed');
  expect(inState('stopped')).toEqual(['c', 'd']);
  expect(task('c').reason).toBe('It was to run after “b”, which did not get done.');
});

it('hands back a task that is refused on the spot, and fails one that is refused after waiting', async () => {
  const { add, end, task } = machine().window();
  await expect(add('now', { model: 'wrong' })).rejects.toThrow('No such model');
  expect(task('now')).toBeUndefined();
  await add('a');
  await add('later', { model: 'wrong' });
  await end('a');
  await expect.poll(() => task('later')).toMatchObject({ state: 'failed', reason: 'No such model.' });
});

it('stops a task at its time limit, not counting the time that it waits for the user', async () => {
  const { add, host, queue, task } = machine().window();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => vi.useRealTimers());
  const minutes = (amount) => vi.advanceTimersByTimeAsync(amount * 60_000);
  await add('slow');
  await minutes(20);
  host.store.putSession({ id: 'slow' });
  host.store.putRequest({ id: 'ask', sessionId: 'slow' });
  queue.checkClocks();
  await minutes(600);
  host.store.removeRequest('ask');
  queue.checkClocks();
  await minutes(9.9);
  expect(task('slow').state).toBe('working');
  await minutes(0.2);
  expect(task('slow')).toMatchObject({ state: 'stopped', reason: 'It reached its limit of 30 minutes.' });
});

it('leaves a live window its tasks, and gives each to exactly one other once it is gone', async () => {
  const { window } = machine();
  const [first, ...others] = [window(), window(), window()];
  for (const title of ['ended', 'running', 'waiting']) await first.add(title);
  await first.end('ended');
  await expect.poll(() => first.started).toContain('running');
  await Promise.all(others.map(({ queue }) => queue.restore('/project')));
  expect(others.map(({ ledger }) => ledger.tasks.size)).toEqual([0, 0]);

  await first.queue.close();
  const all = (pick) => others.flatMap((other) => pick(other) ?? []);
  await expect.poll(() => all(({ resumed }) => resumed)).toEqual(['running']);
  await others.find(({ resumed }) => resumed[0]).end('running');
  await expect.poll(() => all(({ started }) => started)).toEqual(['waiting']);
  expect(all(({ task }) => task('ended')?.answer)).toEqual(['From ended']);
});

it('keeps records private, sets a damaged one aside, and leaves a newer version’s alone', async () => {
  const { window, files } = machine();
  const first = window(0);
  for (const title of ['cut', 'newer', 'whole']) await first.add(title);
  await first.queue.close();
  const [cut, newer, whole] = files().sort();
  expect(statSync(whole).mode & 0o777).toBe(0o600);
  writeFileSync(cut, readFileSync(cut, 'utf8').slice(0, 40));
  writeFileSync(newer, '{"version":2}');

  const second = window(0);
  await second.queue.restore('/project');
  expect(second.inState('queued')).toEqual(['whole']);
  expect(second.host.reported.map(({ message }) => message)).toEqual([expect.stringContaining('.damaged')]);
  expect(files()).toHaveLength(3);
});

it('keeps only the newest ended tasks', async () => {
  const { window, files } = machine();
  const { ledger, task } = window();
  for (let index = 0; index < HISTORY + 2; index++)
    void ledger.put({ ...newTask(order(`t${index}`)), state: 'done' }, { fsync: false });
  await ledger.close();
  expect([task('t1'), task('t2')?.title, files().length]).toEqual([undefined, 't2', HISTORY]);
});
