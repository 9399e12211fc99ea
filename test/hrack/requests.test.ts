import { expect, test } from 'vitest';
import { TIMINGS } from '../../src/sources/hrack/timings.ts';
import { Refused } from '../rig/hrack/app.ts';
import { script } from '../rig/script.ts';
import { useTab } from './fixture.ts';
import { eventsOf } from './recordings.ts';

const ALLOW = { kind: 'allow' };
const bash = (command) => ({ tool: 'bash', args: { command } });
const targets = (request) => request.subjects.map(({ target }) => target);

async function asked(recording, options = {}) {
  const fixture = await useTab(options);
  await fixture.send(recording.includes('@@') ? recording : fixture.prompts(recording)[0]);
  return { ...fixture, request: await fixture.nextRequest() };
}

test('a permission shows the real command, though the event says only "bash"', async () => {
  const { request } = await asked('permission-bash-approve');
  expect(request).toMatchObject({
    subjects: [{ verb: 'run', target: 'wc -l add.js' }],
    doubt: undefined,
    takesReason: false,
  });
});

test('the command is recovered from an earlier delta when one call asks twice', async () => {
  const { source, request, nextRequest } = await asked('permission-external-directory');
  expect(request.note).toContain("outside the tab's folder");
  await source.reply(request, ALLOW);
  const second = await nextRequest();
  expect([targets(request), targets(second)]).toEqual([
    ['cat /home/user/notes.txt'],
    ['cat /home/user/notes.txt'],
  ]);
  expect(second.doubt).toBeUndefined();
});

test('parallel calls are all shown as candidates until only one is left', async () => {
  const { source, request, nextRequest, states } = await asked('permission-parallel');
  expect(targets(request)).toEqual(['echo first', 'wc -l add.js']);
  expect(request.doubt).toContain('which of these 2 calls');
  await source.reply(request, ALLOW);
  expect(await nextRequest()).toMatchObject({ subjects: [{ target: 'wc -l add.js' }], doubt: undefined });
  expect(states).toEqual(['idle', 'working']);
});

test('only calls of the kind that is asked for are candidates', async () => {
  const write = { tool: 'write', args: { filePath: 'a.txt', content: 'a' } };
  const { request } = await asked(script({ tools: [bash('ls'), write] }));
  expect(request).toMatchObject({
    subjects: [{ target: 'ls' }],
    doubt: undefined,
    note: expect.stringContaining('also rejects'),
  });
});

test('one denial rejects the others, says so first, and ends the turn as stopped', async () => {
  const { source, store, tab, request, reaches, states, turnsOf } = await asked('permission-parallel-deny');
  expect(request.note).toContain('also rejects every other request');
  await source.reply(request, { kind: 'deny' });
  await reaches(tab, 'stopped');
  expect([store.requests, tab.agent.ran, states]).toEqual([[], [], ['idle', 'working', 'stopped']]);
  expect(turnsOf(tab)[0].parts.map(({ status }) => status)).toEqual(['failed', 'failed']);
});

test("a subagent's request is not passed off as the parent's call", async () => {
  const { request } = await asked('subagent-permission');
  expect(request.subjects).toEqual([]);
  expect(request.doubt).toMatch(/subagent.*tab in HRack/);
});

test('a command that runs beside a subagent is only a candidate', async () => {
  const task = { tool: 'task', args: { description: 'Child', prompt: script(bash('rm -r .')) } };
  const { request } = await asked(script({ tools: [task, bash('ls')] }));
  expect(targets(request)).toEqual(['ls']);
  expect(request.doubt).toContain('subagent');
});

test('a call that truncation dropped is said to be missing', async () => {
  const { request, turnsOf, tab } = await asked('truncation-tool-count');
  expect(request.subjects).toEqual([]);
  expect(request.doubt).toMatch(/left some calls.*tab in HRack/);
  expect(turnsOf(tab)[0].parts.at(-1)).toMatchObject({
    kind: 'notice',
    text: expect.stringContaining('left out'),
  });
});

test('a command that HRack cut is never shown as the whole request', async () => {
  const { request } = await asked(script(bash(`echo ${'x'.repeat(33_000)}`)));
  expect(request.doubt).toContain('cannot read what this call would do');
});

test('"Always" states its reach, which is wider than the command', async () => {
  const { source, tab, request, nextRequest } = await asked('permission-bash-remember');
  expect(request.alwaysReach).toContain('other commands that begin the same way');
  await source.reply(request, { kind: 'always' });
  expect(targets(await nextRequest())).toEqual(['wc -l add.js']);
  expect(tab.agent.ran.map(({ args }) => args.command)).toEqual(['echo one', 'echo something else']);
});

test('a request answered in HRack clears at the quick pace, and a late click sends nothing', async () => {
  const timings = { socket: { ...TIMINGS.socket, calm: 600_000 } };
  const { source, store, hrack, tab, prompts, nextRequest } = await useTab({ timings });
  void tab.type(prompts('already-answered')[0]);
  const request = await nextRequest();
  hrack.gates.hold('tool');
  tab.answer('allow');
  await expect.poll(() => store.requests).toEqual([]);
  expect(TIMINGS.socket.busy).toBeLessThan(500);
  expect(await source.reply(request, { kind: 'deny' })).toBe('already-answered');
  expect(hrack.callsTo('session.deny')).toEqual([]);
});

test('a reply that loses the race with HRack is "already answered", whatever decision it echoes', async () => {
  const { source, hrack, tab, request } = await asked('already-answered');
  hrack.bridge.intercept = ({ method }) => method === 'session.deny' && tab.answer('allow');
  expect(await source.reply(request, { kind: 'deny' })).toBe('already-answered');
  expect(tab.agent.ran).toHaveLength(1);
});

test('two clicks at once make one reply', async () => {
  const { source, hrack, request } = await asked('permission-bash-approve');
  const results = await Promise.all([source.reply(request, ALLOW), source.reply(request, { kind: 'deny' })]);
  expect(results).toEqual(['accepted', 'already-answered']);
  expect([hrack.callsTo('session.approve').length, hrack.callsTo('session.deny').length]).toEqual([1, 0]);
});

test('a list that was overtaken by a request does not clear it', async () => {
  const { store, hrack, tab, prompts, nextRequest, afterMoreLists } = await useTab();
  const held = Promise.withResolvers();
  hrack.bridge.intercept = (_, socket) => {
    hrack.bridge.intercept = undefined;
    socket.cork();
    held.resolve(socket);
  };
  const staleList = await held.promise;
  void tab.type(prompts('permission-bash-approve')[0]);
  const request = await nextRequest();
  staleList.uncork();
  await afterMoreLists();
  expect(store.requests).toEqual([request]);
});

test('a reply that fails leaves the request answerable', async () => {
  const { source, store, hrack, tab, request, reaches } = await asked('question-reject-and-bad-answers');
  await expect(source.reply(request, { kind: 'answer', answers: ['Jest'] })).rejects.toThrow('HTTP 400');
  await expect(source.reply(request, { kind: 'answer', answers: [['x'.repeat(70_000)]] })).rejects.toThrow(
    '64 KiB',
  );
  expect(store.requests).toEqual([request]);
  expect(await source.reply(request, { kind: 'deny' })).toBe('accepted');
  await reaches(tab, 'stopped');
  expect(hrack.callsTo('session.reject-question')).toHaveLength(1);
});

test('a question whose form cannot be had still takes free text', async () => {
  const before = ({ hrack }) => {
    hrack.bridge.intercept = ({ method }) => {
      if (method === 'session.questions') throw new Refused('uncontrolled', 'fetch failed');
    };
  };
  const { request } = await asked('question-single', { before });
  expect(request.questions).toMatchObject([
    { header: 'Test runner', options: [], text: expect.stringContaining('only this heading') },
  ]);
});

test('a tab that waits on something with no request id needs you all the same', async () => {
  const { store, tab, reaches, sessionOf } = await asked('permission-bash-approve', {
    timings: { eventLag: 50 },
  });
  tab.inject(
    JSON.stringify({ event: { ...eventsOf('permission-bash-approve')[0], blocked: { kind: 'other' } } }),
  );
  await expect.poll(() => store.requests).toEqual([]);
  await reaches(tab, 'needs-you');
  expect(sessionOf(tab).detail).toContain('Answer this tab in HRack');
});
