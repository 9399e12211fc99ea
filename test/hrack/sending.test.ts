import { expect, test } from 'vitest';
import { disarmed } from '../../src/sources/hrack/shell-mode.ts';
import { script } from '../rig/script.ts';
import { useTab } from './fixture.ts';
import { promptsOf } from './recordings.ts';

test('a message is held while the tab works or waits, then delivered', async () => {
  const { source, hrack, tab, prompts, send, nextRequest, afterMoreLists } = await useTab();
  const [slow, early] = prompts('send-while-busy');
  await send(slow);
  const held = send(early);
  const request = await nextRequest();
  await afterMoreLists();
  expect(hrack.callsTo('session.send')).toHaveLength(1);
  await source.reply(request, { kind: 'allow' });
  await held;
  expect(tab.prompts).toEqual([slow, early].map(disarmed));
});

test('messages sent together stay apart although the status lags', async () => {
  const { hrack, tab, prompts, send, afterMoreLists, turnsOf } = await useTab();
  const texts = prompts('send-twice');
  hrack.gates.hold('submit');
  const sent = Promise.all(texts.map(send));
  await afterMoreLists();
  hrack.gates.release('submit');
  await sent;
  expect(tab.prompts).toEqual(texts.map(disarmed));
  expect(turnsOf(tab).map(({ prompt }) => prompt)).toEqual(texts);
});

test('a message that HRack accepts and loses is given back, not sent again', async () => {
  const { hrack, tab, prompts, send, turnsOf, afterMoreLists } = await useTab({ timings: { delivery: 100 } });
  tab.takesInput = false;
  await expect(send(prompts('send-right-after-create')[0])).rejects.toThrow('did not start a turn');
  await afterMoreLists();
  expect([hrack.callsTo('session.send').length, turnsOf(tab)]).toEqual([1, []]);
});

test('a message whose acknowledgement is lost counts as delivered when its turn starts', async () => {
  const { hrack, tab, send } = await useTab();
  hrack.bridge.intercept = ({ method }, socket) => method === 'session.send' && socket.destroy();
  await send('Hello');
  expect(tab.prompts).toEqual([disarmed('Hello')]);
});

test('a message waits its turn when a person got there first', async () => {
  const { hrack, tab, send, reaches, turnsOf } = await useTab();
  let isAboutToRefuse = false;
  const typed = script({ text: 'For the person.', holdUntil: 'go' });
  hrack.bridge.intercept = async ({ method }) => {
    if (method !== 'session.send') return;
    hrack.bridge.intercept = undefined;
    void tab.type(typed);
    await reaches(tab, 'working');
    isAboutToRefuse = true;
  };
  const sent = send('Mine');
  await expect.poll(() => isAboutToRefuse).toBe(true);
  hrack.gates.release('go');
  await sent;
  expect(tab.prompts).toEqual([typed, disarmed('Mine')]);
  expect(turnsOf(tab).map(({ prompt }) => prompt)).toEqual([undefined, 'Mine']);
});

test.each(['socket', 'cli'])('a trailing @word is submitted over the %s', async (transport) => {
  const { tab, send } = await useTab({ transport });
  await send('look at @add.js\n');
  expect(tab.prompts).toEqual([disarmed('look at @add.js .')]);
});

test('text that the terminal would act on is refused, and the rest arrives unchanged', async () => {
  const { hrack, tab, send } = await useTab();
  const refusals = [];
  const texts = [...promptsOf('send-special-text'), '/init now', ' QUIT ', ':q', ' \n'];
  for (const text of texts) await send(text).catch((error) => refusals.push(error.message));
  expect(tab.prompts).toEqual(
    [texts[0], '!echo shell', 'look at @add.js .', '/tmp/x is a path, explain', 'xxxxxxxxxx'].map(disarmed),
  );
  const reasons = [
    /\/new for a command/,
    /\/help for/,
    /"exit" alone would close/,
    /\/init for/,
    /"QUIT"/,
    /":q"/,
    /empty/,
  ];
  expect(refusals).toEqual(reasons.map((reason) => expect.stringMatching(reason)));
  expect(hrack.callsTo('session.send')).toHaveLength(5);
});

test('64 KiB is sent and a byte more is refused before sending', async () => {
  const { hrack, send } = await useTab();
  const largest = `${'é'.repeat(32 * 1024 - 2)}x`;
  await expect(send(`${largest}x`)).rejects.toThrow('at most 64 KiB');
  await send(largest);
  expect(hrack.callsTo('session.send')).toMatchObject([{ text: disarmed(largest) }]);
  expect(Buffer.byteLength(disarmed(largest))).toBe(64 * 1024);
});

test('a tab that HRack cannot control says what to do', async () => {
  const { tab, prompts, send } = await useTab();
  tab.isControlled = false;
  await expect(send(prompts('uncontrolled-slow-start')[0])).rejects.toThrow(
    /not sent.*slow to start.*open another/,
  );
});

test.each([
  ['the tab closes', ({ tab }) => tab.close(), []],
  ['HRack quits', ({ hrack }) => hrack.stop(), [{ state: 'interrupted' }]],
  ['the window closes', ({ source }) => source.dispose(), []],
])('a held message is given back when %s', async (_, end, rows) => {
  const fixture = await useTab();
  await fixture.send(fixture.prompts('close-while-watched')[0]);
  await fixture.nextRequest();
  const held = fixture.send('Later').catch((error) => error.message);
  await end(fixture);
  expect(await held).toContain('before the message was sent');
  expect([fixture.store.sessions, fixture.store.requests, fixture.host.reported]).toMatchObject([
    rows,
    [],
    [],
  ]);
});
