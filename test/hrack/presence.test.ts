import { existsSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { disarmed } from '../../src/sources/hrack/shell-mode.ts';
import { TIMINGS } from '../../src/sources/hrack/timings.ts';
import { script } from '../rig/script.ts';
import { useHrack, useSandbox, useTab, useWindow } from './fixture.ts';
import { eventsOf } from './recordings.ts';

const messages = (host) => host.reported.map(({ message }) => message);

test('without HRack a window is quiet, writes nothing and can say where it looked', async () => {
  const { sandbox } = useSandbox();
  const { source, host } = useWindow(sandbox);
  source.watch();
  expect((await source.diagnose()).join('\n')).toMatch(/not running[\s\S]*run\/hrack\/bridge\.sock/);
  await source.dispose();
  expect([host.reported, existsSync(host.storage)]).toEqual([[], false]);
});

test.each(['socket', 'cli'])(
  'HRack starts, quits mid-request and restarts with no error, over the %s',
  async (transport) => {
    const { sandbox, folder } = useSandbox();
    const installed = await useHrack(sandbox);
    await installed.stop();
    const settings = { path: transport === 'cli' ? installed.executable : undefined };
    const { source, store, host, nextRequest } = useWindow(sandbox, {
      settings,
      timings: { absentCli: 600_000 },
    });
    await source.reconnect();
    for (const name of ['First', 'Second']) {
      const hrack = await useHrack(sandbox);
      void hrack.openTab({ folder, name }).type(script({ tool: 'bash', args: { command: 'ls' } }));
      const request = await nextRequest();
      expect(store.sessions).toMatchObject([{ title: name }]);
      expect((await source.diagnose()).join() + host.logged.join()).not.toContain(hrack.token);
      await hrack.stop();
      await expect
        .poll(() => [store.sessions, store.requests])
        .toMatchObject([
          [{ title: name, state: 'interrupted', detail: expect.stringContaining('HRack quit') }],
          [],
        ]);
      expect(store.transcript(request.sessionId).turns).toMatchObject([{ outcome: 'interrupted' }]);
      await expect(source.reply(request, { kind: 'allow' })).rejects.toThrow('no longer open in HRack');
    }
    await source.remove(store.sessions[0]);
    expect(store.sessions).toEqual([]);
    expect(host.reported).toEqual([]);
  },
);

test('a tab with no turn under way goes quietly with HRack', async () => {
  const { store, host, hrack } = await useTab();
  await hrack.stop();
  await expect.poll(() => [store.sessions, host.reported]).toEqual([[], []]);
});

test('at the real pace a tab appears unasked, and looks are under 2 s apart', async () => {
  const { sandbox, folder } = useSandbox();
  const { source, reaches } = useWindow(sandbox, { timings: TIMINGS });
  await source.reconnect();
  await reaches((await useHrack(sandbox)).openTab({ folder }), 'idle');
  expect(TIMINGS.absent + TIMINGS.socket.calm).toBeLessThan(2000);
});

test('a dropped connection loses no request and repeats no text', async () => {
  const { source, store, hrack, tab, prompts, send, nextRequest, reaches, textsOf, states } = await useTab();
  await send(prompts('watch-late')[0]);
  const request = await nextRequest();
  hrack.bridge.dropConnections();
  await expect.poll(() => [hrack.callsTo('session.watch').length, tab.watches.size]).toEqual([2, 1]);
  expect(store.requests).toEqual([request]);
  await source.reply(request, { kind: 'allow' });
  await reaches(tab, 'done');
  expect([textsOf(tab), states]).toEqual([['Counting.One line.'], ['idle', 'working', 'done']]);
});

test('a turn whose end was missed does not spin and is not called done', async () => {
  const { hrack, tab, send, reaches, sessionOf } = await useTab({ timings: { eventLag: 50 } });
  await send(script({ text: 'Unheard.', holdUntil: 'go' }));
  tab.watches.clear();
  hrack.gates.release('go');
  await reaches(tab, 'incomplete');
  expect(sessionOf(tab).detail).toContain('did not see how this turn ended');
});

test('changing the transport keeps the tabs and moves the watch', async () => {
  const { hrack, tab, settings, states, follow, send, reaches, textsOf } = await useTab();
  settings.path = hrack.executable;
  await follow(tab);
  await send('Hello');
  await reaches(tab, 'done');
  expect([states, textsOf(tab), tab.watches.size]).toEqual([['idle', 'working', 'done'], ['ok'], 1]);
  expect(hrack.runs()).toContainEqual(['--', 'session', 'send', tab.sessionId, disarmed('Hello')]);
});

test.each([
  ['wrong', (sandbox, file) => sandbox.write(file, 'f'.repeat(64)), 'did not accept its bridge token'],
  ['missing', (_, file) => rmSync(file), 'token is in none of'],
])('a %s token gives one message, and mending it needs no reload', async (_, spoil, message) => {
  const { sandbox, folder } = useSandbox();
  const hrack = await useHrack(sandbox);
  const tab = hrack.openTab({ folder });
  spoil(sandbox, hrack.tokenFile);
  const { source, host, reaches } = useWindow(sandbox);
  for (let look = 0; look < 3; look++) await source.diagnose();
  sandbox.write(hrack.tokenFile, hrack.token);
  await reaches(tab, 'idle');
  expect(messages(host)).toEqual([expect.stringContaining(message)]);
});

test("a development build's token is tried when the first is refused", async () => {
  const { sandbox, folder } = useSandbox();
  const hrack = await useHrack(sandbox);
  hrack.openTab({ folder });
  sandbox.write(hrack.tokenFile, 'f'.repeat(64));
  sandbox.write(hrack.tokenFile.replace('HRack', 'HRack Dev'), hrack.token);
  const { source, store, host } = useWindow(sandbox);
  await source.reconnect();
  expect([store.sessions.length, host.reported]).toEqual([1, []]);
});

test.each([
  [
    'an unknown version',
    JSON.stringify({ event: { ...eventsOf('plain-turn')[0], v: 2 } }),
    'version 2 of its bridge protocol',
  ],
  ['a malformed line', '{"kind":"eve', 'malformed'],
])('%s gives one message, and the watch goes on', async (_, line, message) => {
  const { hrack, host, tab, send, reaches, textsOf } = await useTab();
  for (let times = 0; times < 3; times++) tab.inject(line);
  await send('Hello');
  await reaches(tab, 'done');
  expect([messages(host), textsOf(tab)]).toEqual([[expect.stringContaining(message)], ['ok']]);
  expect(hrack.callsTo('session.watch')).toHaveLength(1);
});

test('50 tabs ask at once: each request is answered once, with one watch a tab and no process', async () => {
  const { sandbox, folder } = useSandbox();
  const hrack = await useHrack(sandbox);
  const tabs = Array.from({ length: 50 }, (_, at) => hrack.openTab({ folder, name: `Tab ${at}` }));
  const { source, store, host, sessionOf } = useWindow(sandbox);
  await source.reconnect();
  const commandsOf = ({ name }) => [`echo ${name} one`, `echo ${name} two`];
  const promptFor = (tab) =>
    script(...commandsOf(tab).map((command) => ({ tool: 'bash', args: { command } })));
  await Promise.all(tabs.map((tab) => source.send(sessionOf(tab), promptFor(tab))));

  for (const round of [0, 1]) {
    const expected = tabs.map((tab) => [sessionOf(tab).id, commandsOf(tab)[round]]).sort();
    await expect
      .poll(() => store.requests.map(({ sessionId, subjects }) => [sessionId, subjects[0].target]).sort())
      .toEqual(expected);
    const clicks = [...store.requests, ...store.requests].map((request) =>
      source.reply(request, { kind: 'allow' }),
    );
    expect((await Promise.all(clicks)).filter((result) => result === 'accepted')).toHaveLength(50);
  }
  await expect.poll(() => store.sessions.filter(({ state }) => state === 'done').length).toBe(50);
  expect(tabs.map((tab) => tab.agent.ran.map(({ args }) => args.command))).toEqual(tabs.map(commandsOf));
  expect([hrack.callsTo('session.approve').length, hrack.callsTo('session.watch').length]).toEqual([100, 50]);
  expect([hrack.runs(), host.reported]).toEqual([[], []]);
  await source.dispose();
  await expect.poll(() => tabs.filter(({ watches }) => watches.size > 0)).toEqual([]);
});
