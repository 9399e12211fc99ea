import { expect, test } from 'vitest';
import { toolsIn } from '../../src/sources/hrack/parts.ts';
import { Refused } from '../rig/hrack/app.ts';
import { Conversation } from '../rig/hrack/conversation.ts';
import { script } from '../rig/script.ts';
import { earlierConversation, playInTerminal, useTab } from './fixture.ts';

const run = (command) => ({ tool: 'bash', args: { command } });
const write = (filePath) => ({ tool: 'write', args: { filePath, content: 'new' } });
const READ = { tool: 'read', args: { filePath: 'add.js' } };
const subjectsIn = (turns) => turns.flatMap(({ parts }) => toolsIn(parts).map(({ subject }) => subject));

/** A tab that was taken to an earlier conversation, and the subject of every call that the store was ever given. */
async function useResumed(options = {}) {
  const fixture = await useTab(options);
  const { store, hrack, folder, tab, sessionOf } = fixture;
  tab.agent.conversation = await earlierConversation(hrack, folder);
  const everShown = new Set();
  const transcript = store.transcript(sessionOf(tab).id);
  transcript.onChange(() => subjectsIn(transcript.turns).map((subject) => everShown.add(subject)));
  return { ...fixture, everShown };
}

test('a resumed conversation gives none of its text, calls or endings to the new turn', async () => {
  const { tab, send, reaches, turnsOf, textsOf, everShown } = await useResumed();
  await send(script({ text: 'Four.' }));
  await reaches(tab, 'done');
  expect([textsOf(tab), [...everShown]]).toEqual([['Old answer one.Old answer three.', 'Four.'], []]);
  expect(turnsOf(tab)[0]).toMatchObject({
    reason: expect.stringContaining('resumed'),
    parts: [{ text: expect.stringMatching(/left out.*: 3/) }, { kind: 'text' }],
  });
});

test.each(['socket', 'cli'])(
  'nor does it when the new turn begins with a request, over the %s',
  async (transport) => {
    const { source, tab, send, nextRequest, reaches, textsOf, everShown } = await useResumed({ transport });
    await send(script(READ, { text: 'Writing.', ...write('new.txt') }, { text: 'Written.' }));
    const request = await nextRequest();
    expect([textsOf(tab).at(-1), [...everShown], request.doubt]).toEqual([
      'Writing.',
      ['add.js', 'new.txt'],
      undefined,
    ]);
    await source.reply(request, { kind: 'allow' });
    await reaches(tab, 'done');
    expect([textsOf(tab).at(-1), [...everShown]]).toEqual(['Writing.Written.', ['add.js', 'new.txt']]);
  },
);

test.each([
  ['fails', { status: 401, text: 'No key' }, 'failed'],
  ['is cut off', { hang: true }, 'incomplete'],
])('nor when the new turn %s with nothing said', async (_, step, state) => {
  const { tab, send, reaches, textsOf, everShown } = await useResumed();
  await send(script(step));
  if (step.hang) tab.pressEscape();
  await reaches(tab, state);
  expect([textsOf(tab).at(-1), [...everShown]]).toEqual(['', []]);
});

test('nor when HRack will not say what the new turn holds', async () => {
  const { source, hrack, tab, send, nextRequest, reaches, turnsOf, everShown } = await useResumed();
  hrack.bridge.intercept = ({ method }) => {
    if (method === 'session.turn' || method === 'session.wait') throw new Refused('unavailable', 'No');
  };
  await send(script(write('new.txt'), READ, { text: 'Written.' }));
  await source.reply(await nextRequest(), { kind: 'allow' });
  await reaches(tab, 'done');
  expect([...everShown]).toEqual(['new.txt', 'add.js']);
  expect(turnsOf(tab)[0].parts.at(-2).text).toMatch(/left out.*: 3/);
});

test('a history of more calls than HRack reports hides neither the request nor the new calls', async () => {
  const { source, hrack, folder, tab, send, nextRequest, reaches, turnsOf } = await useTab();
  const old = hrack.openTab({ folder });
  await playInTerminal(old, [{ tools: Array(70).fill(READ) }]);
  tab.agent.conversation = old.agent.conversation;
  await send(script(run('ls'), { text: 'Listed.' }));
  const request = await nextRequest();
  expect([request.subjects[0].target, request.doubt]).toEqual(['ls', undefined]);
  await source.reply(request, { kind: 'allow' });
  await reaches(tab, 'done');
  expect(subjectsIn(turnsOf(tab))).toEqual(['ls']);
});

test('a turn of more calls than HRack reports at once keeps those after its request', async () => {
  const { source, tab, send, nextRequest, reaches, turnsOf } = await useTab();
  await send(script({ tools: Array(65).fill(READ) }, run('ls'), READ, { text: 'Listed.' }));
  await source.reply(await nextRequest(), { kind: 'allow' });
  await reaches(tab, 'done');
  expect([turnsOf(tab).length, subjectsIn(turnsOf(tab)).slice(64)]).toEqual([1, ['ls', 'add.js']]);
});

test('going back to a conversation that was seen repeats none of it', async () => {
  const { tab, turnsOf, textsOf } = await useTab();
  const first = tab.agent.conversation;
  const play = async (conversation, text) => {
    tab.agent.conversation = conversation;
    await playInTerminal(tab, [READ, { text }]);
    await expect.poll(() => turnsOf(tab).at(-1)).toMatchObject({ outcome: 'done', parts: [{}, { text }] });
  };
  await play(first, 'One.');
  await play(new Conversation(), 'Two.');
  await play(first, 'Three.');
  expect(textsOf(tab)).toEqual(['One.', 'Two.', 'Three.']);
});

test('a prompt queued in HRack gets a turn of its own', async () => {
  const { source, hrack, tab, send, nextRequest, reaches, turnsOf, textsOf } = await useTab();
  await send(script(write('new.txt'), { text: 'Written.', holdUntil: 'go' }));
  await source.reply(await nextRequest(), { kind: 'allow' });
  await tab.type(script(READ, { text: 'Read.' }));
  hrack.gates.release('go');
  await reaches(tab, 'done');
  expect(textsOf(tab)).toEqual(['Written.', 'Read.']);
  expect(turnsOf(tab).map((turn) => [turn.outcome, ...subjectsIn([turn])])).toEqual([
    ['done', 'new.txt'],
    ['done', 'add.js'],
  ]);
});

test('its answer stays apart from one that came with no request', async () => {
  const { hrack, tab, send, reaches, textsOf } = await useTab();
  await send(script({ text: 'First.', holdUntil: 'go' }));
  await tab.type(script({ text: 'Second.' }));
  hrack.gates.release('go');
  await reaches(tab, 'done');
  expect(textsOf(tab)).toEqual(['First.', 'Second.']);
});
