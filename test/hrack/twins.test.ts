import { expect, test } from 'vitest';
import { toolsIn } from '../../src/sources/hrack/parts.ts';
import { script } from '../rig/script.ts';
import { playInTerminal, useTab } from './fixture.ts';

const LS = { tool: 'bash', args: { command: 'ls' } };
const answer = (text) => [{ kind: 'text', id: 'text', text }];

/** Lists sessions as the OpenCode source does, which gives their turns only when asked. */
async function useSessions(options = {}) {
  const recorded = new Map();
  const readTurns = async ({ id }) => store.transcript(id).apply({ type: 'page', turns: recorded.get(id) });
  const fixture = await useTab({ ...options, readTurns });
  const { store, folder } = fixture;
  function list(nativeId, turn = {}, row = {}) {
    const id = `opencode:${nativeId}`;
    recorded.set(id, [{ id: 'turn', startedAt: Date.now(), outcome: 'done', parts: [], ...turn }]);
    store.putSession({
      id,
      source: 'opencode',
      folder,
      title: nativeId,
      state: 'idle',
      updatedAt: 1,
      can: ['send'],
      ...row,
    });
  }
  const listed = () => store.sessions.filter(({ source }) => source === 'opencode').map(({ title }) => title);
  return { ...fixture, list, listed };
}

test("a request shows which session is the tab's, and that is listed again once the tab closes", async () => {
  const { tab, send, nextRequest, list, listed } = await useSessions();
  const { id } = tab.agent.conversation;
  await send(script(LS));
  await nextRequest();
  list(id);
  list('ses_other');
  await expect.poll(listed).toEqual(['ses_other']);
  list(id);
  expect(listed()).toEqual(['ses_other']);
  tab.close();
  await expect.poll(listed).toEqual(['ses_other', id]);
});

test("a subagent's request shows it too", async () => {
  const { tab, send, nextRequest, list, listed } = await useSessions();
  await send(script({ tool: 'task', args: { description: 'Look', prompt: script(LS) } }));
  await nextRequest();
  list('ses_parent');
  list(tab.request.conversation.id, {}, { parentId: 'opencode:ses_parent' });
  await expect.poll(listed).toEqual([]);
});

test('with no request, a message that Patchbay sent shows it', async () => {
  const { tab, send, reaches, list, listed } = await useSessions();
  await send('Hello');
  await reaches(tab, 'done');
  list('ses_alike', { prompt: 'Hello', parts: answer('ok') });
  list('ses_twin', { prompt: tab.prompts[0], parts: answer('ok') });
  await expect.poll(listed).toEqual(['ses_alike']);
});

test('so do the calls, or else the answer and time, of a turn typed in HRack', async () => {
  const { tab, turnsOf, reaches, list, listed } = await useSessions();
  await playInTerminal(tab, [{ tool: 'read', args: { filePath: 'add.js' } }]);
  await reaches(tab, 'done');
  list('ses_calls', { parts: toolsIn(turnsOf(tab)[0].parts) });
  await playInTerminal(tab, [{ text: 'Four.' }]);
  list('ses_yesterday', { parts: answer('Four.'), startedAt: 1 });
  list('ses_elsewhere', { parts: answer('Four.') }, { folder: '/elsewhere' });
  list('ses_own', { parts: answer('Four.') }, { state: 'working' });
  list('ses_own', { parts: answer('Four.') });
  list('ses_answer', { parts: answer('Four.') });
  await expect.poll(listed).toEqual(['ses_yesterday', 'ses_elsewhere', 'ses_own']);
});

test("so does HRack's cached answer, for a tab that was done before the window opened", async () => {
  const { list, listed } = await useSessions({ before: ({ tab }) => tab.type(script({ text: 'Four.' })) });
  list('ses_other', { parts: answer('Five.'), startedAt: 1 });
  list('ses_twin', { parts: answer('Four.'), startedAt: 1 });
  await expect.poll(listed).toEqual(['ses_other']);
});
