import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { FakeServer } from '../rig/fake-server.ts';
import { useMachine } from './fixture.ts';

async function useQueue(concurrency, options) {
  const machine = useMachine();
  const window = await machine.window({ user: { concurrency }, ...options });
  async function end(title, outcome = 'done') {
    (await machine.agent(title)).finish(undefined, { outcome });
    await expect.poll(() => window.row(title).state).toBe(outcome);
  }
  async function ask(title, command = 'npm test') {
    const id = (await machine.agent(title)).ask(command);
    await expect.poll(() => window.store.request(id)).toBeDefined();
    return id;
  }
  return { ...machine, open: machine.window, window, end, ask, files: [join(machine.folder, 'a.txt')] };
}

it('runs no more than it may at once for all clients together, in order, but for one that is to run next', async () => {
  const { window, open, client, folder, end } = await useQueue(2);
  const clients = [window, await open({ user: { concurrency: 2 } }), client()];
  for (const [index, title] of [...'abcde'].entries()) await clients[index % 3].submit(title, { folder });
  await expect.poll(() => window.inState('queued')).toEqual(['c', 'd', 'e']);
  expect(window.row('c').detail).toBe('Waits for a running task to end.');
  await window.call('task.runNext', { taskId: window.row('e').id });
  await end('a');
  expect(window.inState('working')).toEqual(['b', 'e']);
  await window.call('session.stop', { sessionId: window.row('c').id });
  await end('b');
  expect([window.inState('working'), window.inState('stopped')]).toEqual([['d', 'e'], ['c']]);
});

it('lets a project have a lower limit of its own', async () => {
  const { window, open, sandbox } = await useQueue(3, { folder: { concurrency: 1 } });
  const other = await open({ folders: [sandbox.folder('other')] });
  for (const title of 'ab') await window.submit(title);
  await other.submit('c');
  expect([other.inState('working'), other.inState('queued')]).toEqual([['a', 'c'], ['b']]);
});

it('never has two tasks edit one file together, and holds up no other', async () => {
  const { window, folder, end } = await useQueue(9);
  const about = (path) => ({ files: [join(folder, path)] });
  await window.submit('first', about('src/a.js'));
  await window.submit('same file', { ...about('src/a.js'), access: 'ask' });
  await window.submit('its folder', about('src'));
  await window.submit('reader', { ...about('src/a.js'), access: 'read' });
  await window.submit('elsewhere', about('src2/a.js'));
  expect(window.inState('queued')).toEqual(['its folder', 'same file']);
  await end('first');
  expect(window.inState('queued')).toEqual(['its folder']);
  await end('same file');
  expect(window.inState('queued')).toEqual([]);
});

it('runs a task after another only if that one gets done, and refuses a circle', async () => {
  const { window, end } = await useQueue(9);
  const ids = [];
  for (const title of 'abcd') ids.push(await window.submit(title, { after: ids.at(-1) }));
  await expect(window.call('task.runAfter', { taskId: ids[1], firstId: ids[3] })).rejects.toThrow(
    'wait for each other',
  );
  expect(await window.call('task.couldPrecede', { taskId: ids[2] })).toEqual(ids.slice(0, 2));
  await end('a');
  expect(window.inState('working')).toEqual(['b']);
  await end('b', 'failed');
  expect(window.inState('stopped')).toEqual(['c', 'd']);
  expect(window.row('c').detail).toBe('It was to run after “b”, which did not get done.');
});

it('hands back a task that is refused on the spot, and fails one that is refused after waiting', async () => {
  const { window, end } = await useQueue(1);
  await expect(window.submit('now', { model: 'no/such' })).rejects.toThrow('no model named');
  expect(window.row('now')).toBeUndefined();
  await window.submit('a');
  const later = await window.submit('later', { model: 'no/such' });
  await end('a');
  expect(await window.result(later)).toMatchObject({
    outcome: 'failed',
    reason: expect.stringContaining('no model'),
  });
});

it('starts one task for a submission that comes twice', async () => {
  const { window, server, agent } = await useQueue(3);
  await Promise.all([1, 2].map(() => window.submit('once', { id: 'task:same' })));
  await agent('once');
  await window.submit('once', { id: 'task:same' });
  expect([server.prompts, window.rows('once').length]).toEqual([['once'], 1]);
});

it('gives the place of a task that waits for the user to another, and back to it first', async () => {
  const { window, server, end, ask, replace } = await useQueue(1);
  for (const title of 'abc') await window.submit(title);
  const request = await ask('a');
  await expect.poll(() => window.inState('working')).toEqual(['b']);
  expect(await window.reply(request)).toBe('accepted');
  expect([window.store.requests, server.answers, window.row('a').state]).toEqual([[], [], 'queued']);
  expect(await window.reply(request, 'deny')).toBe('already-answered');

  await replace();
  await window.call('sources.whenCurrent', {});
  await end('b');
  await expect.poll(() => [window.inState('working'), server.answers]).toEqual([['a'], ['allow']]);
  await end('a');
  expect(window.inState('working')).toEqual(['c']);
});

it('sends a denial that ends the turn at once, and keeps a waiting task’s files from others', async () => {
  const { window, ask, files } = await useQueue(1);
  const first = await window.submit('a', { files });
  await window.submit('same file', { files });
  await window.submit('other');
  const request = await ask('a');
  await expect.poll(() => window.inState('working')).toEqual(['other']);
  await window.reply(request, 'deny');
  expect(await window.result(first)).toMatchObject({ outcome: 'stopped' });
});

it('stops a task at its time limit with no client, not counting the time that it waits for the user', async () => {
  const { window, client, server, ask, engines } = await useQueue(1);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const minutes = (amount) => vi.advanceTimersByTimeAsync(amount * 60_000);
  const slow = await window.submit('slow');
  await window.submit('next', { after: slow });
  await minutes(20);
  const request = await ask('slow');
  await minutes(600);
  await window.reply(request);
  window.dispose();
  await minutes(9.5);
  expect(server.sessions.get(server.agent('slow').id).isRunning).toBe(true);
  await minutes(0.6);
  const later = client();
  await later.connect();
  expect(await later.result(slow)).toMatchObject({
    outcome: 'stopped',
    reason: 'It reached its limit of 30 minutes.',
  });
  expect(engines).toHaveLength(1);
});

it('works through the queue with no client, and ends once nothing is left', async () => {
  const { window: open, agent, engines, client, read, editAndFinish } = useMachine({ lingerMs: 20 });
  const window = await open({ user: { concurrency: 1 } });
  await window.submit('a');
  const sessionId = await window.submit('b');
  window.dispose();
  (await agent('a')).finish();
  await editAndFinish('b');
  await engines[0].closed;

  await client().call('changes.undo', { sessionId });
  expect(read('a.txt')).toBe('one\ntwo\n');
});

it('stays for a conversation’s turn, so that its edits can be undone', async () => {
  const { window: open, engines, client, read, folder, agent, editAndFinish } = useMachine();
  const window = await open();
  const sessionId = await window.call('session.create', { folder });
  await window.call('session.rename', { sessionId, title: 'chat' });
  await window.call('session.send', { sessionId, text: 'chat' });
  await agent('chat');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  window.dispose();
  while (vi.getTimerCount() === 0) await nextTurn();
  await vi.advanceTimersByTimeAsync(100_000);
  vi.useRealTimers();
  const later = client();
  expect([await later.attach(), engines.length]).toEqual([true, 1]);
  await editAndFinish('chat');
  await later.call('changes.undo', { sessionId });
  expect(read('a.txt')).toBe('one\ntwo\n');
});

it('has one id and one row through its start, a follow-up, a new engine and a rename', async () => {
  const { window, server, agent, end, replace } = await useQueue(1);
  const seen = new Set();
  window.store.onSession(({ before, after }) => seen.add(before?.id).add(after?.id));
  const sessionId = await window.submit('a');
  const { transcript } = window.acquireTranscript(sessionId);
  await end('a');
  await window.call('session.send', { sessionId, text: 'More' });
  expect(window.row('a').state).toBe('working');
  await window.submit('b');
  expect(window.inState('queued')).toEqual(['b']);
  await replace();
  (await agent('a')).finish('Second');
  await window.call('session.rename', { sessionId, title: 'renamed' });
  expect(await window.result(sessionId)).toEqual({ outcome: 'done', answer: 'Second' });
  await expect.poll(() => transcript.turns.map(({ prompt }) => prompt)).toEqual(['a', 'More']);
  expect([...seen].filter(Boolean)).toEqual([sessionId, window.row('b').id]);
  expect(server.agent('renamed')).toBeDefined();
});

it('keeps its history and the Stop of running tasks when the server is changed', async () => {
  const { window, server, servers, agent, end } = await useQueue(1);
  const other = new FakeServer();
  servers.set('http://other.invalid', other);
  await window.submit('ended');
  await end('ended');
  const running = await window.submit('running');
  await window.submit('queued');
  await window.configure({ server: { serverUrl: 'http://other.invalid' } });
  await window.submit('new');
  await window.call('session.stop', { sessionId: running });
  await end('queued');
  (await agent('new', other)).finish();
  await expect.poll(() => window.inState('done')).toEqual(['ended', 'new', 'queued']);
  expect([server.prompts, other.prompts, window.inState('stopped')]).toEqual([
    ['ended', 'running', 'queued'],
    ['new'],
    ['running'],
  ]);
});

it.each(['create', 'prompt'])(
  'runs a task once, with no empty twin, if the server dies at its %s',
  async (call) => {
    const { window, server, end } = await useQueue(1);
    server.before[call] = () => {
      delete server.before[call];
      server.crash();
      setImmediate(() => Object.assign(server, { isDown: false }));
      server.requireUp();
    };
    await window.submit('a');
    await end('a');
    await expect.poll(() => server.sessions.size).toBe(1);
    expect([server.prompts, window.store.sessions.length]).toEqual([['a'], 1]);
  },
);

it('takes a turn that OpenCode resumes back into the queue, and stops it beside another on its file', async () => {
  const { window, server, agent, files, end } = await useQueue(9);
  const ids = [await window.submit('alone'), await window.submit('shared', { files })];
  await Promise.all([agent('alone'), agent('shared')]);
  server.crash();
  for (const id of ids) expect(await window.result(id)).toMatchObject({ outcome: 'interrupted' });
  server.isDown = false;
  await window.submit('next', { files });
  for (const title of ['alone', 'shared']) server.agent(title).resume();
  await expect
    .poll(() => window.row('shared'))
    .toMatchObject({ state: 'stopped', detail: expect.stringContaining('“next”') });
  expect(window.inState('working')).toEqual(['alone', 'next']);
  await end('alone');
});

it('has a task wait for typing that must be merged first', async () => {
  let unmerged;
  const { window, files, agent } = await useQueue(1, { answers: { 'files.save': () => unmerged } });
  unmerged = files;
  await window.call('editor.documents', { unsaved: files, open: [] });
  await window.submit('a', { files });
  expect(window.row('a')).toMatchObject({
    state: 'queued',
    detail: 'Waits for you to merge your unsaved typing in a.txt.',
  });
  unmerged = [];
  await window.call('editor.documents', { unsaved: files, open: [] });
  await agent('a');
});

it('retries once, under no wider access than the folder now allows, and deletes a task with its session', async () => {
  const { window, open, server, end } = await useQueue(3);
  const taskId = await window.submit('a', { access: 'opencode' });
  await end('a', 'failed');
  const narrow = await open({ folder: { ceiling: 'ask' } });
  const retry = (newId) => narrow.call('task.retry', { taskId, newId });
  expect([await retry('task:second'), await retry('task:third')]).toEqual(['started', 'already-retried']);
  expect((await window.call('task.get', { taskId: 'task:second' })).access).toBe('ask');
  for (const sessionId of [taskId, 'task:second']) await window.call('session.remove', { sessionId });
  expect([window.store.sessions, server.sessions.size]).toEqual([[], 0]);
});
