import { globSync, readFileSync, renameSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { SavedTurns } from '../../src/sources/hrack/saved-turns.ts';
import { script } from '../rig/script.ts';
import { useSandbox, useTab, useWindow } from './fixture.ts';

const filesUnder = (root) => globSync(join(root, '**/*.json'));
const turn = (id, text = id) => ({
  id,
  startedAt: 1,
  outcome: 'done',
  parts: [{ kind: 'text', id: 'text-0', text }],
});

async function reload({ source, sandbox, tab }) {
  await source.dispose();
  const window = useWindow(sandbox);
  await window.follow(tab);
  await window.source.loadTurns(window.sessionOf(tab), 'newest');
  return window;
}

function useHistory() {
  const root = join(useSandbox().sandbox.root, 'turns');
  const open = () => new SavedTurns(root, { info() {}, warn: (message) => expect.fail(message) });
  async function save(id, turns) {
    const history = open();
    await history.load(id);
    history.save(id, turns);
    await history.flush();
  }
  return { root, open, save };
}

test('turns survive a reload, and the late watch does not repeat them', async () => {
  const fixture = await useTab();
  const { tab } = fixture;
  const [first, second] = fixture.prompts('plain-turn');
  await fixture.send(first);
  await fixture.reaches(tab, 'done');
  const before = fixture.turnsOf(tab);
  const { source, sessionOf, turnsOf, textsOf } = await reload(fixture);
  expect(turnsOf(tab)).toEqual(before);
  await source.send(sessionOf(tab), second);
  await expect
    .poll(() => textsOf(tab))
    .toEqual(['Let me read it.It **subtracts** instead of adding.', 'You are welcome. 你好 🙂']);
  expect(turnsOf(tab)[0]).toEqual(before[0]);
});

test('a reload in mid-turn takes the same turn up again, request and all', async () => {
  const fixture = await useTab();
  const { tab } = fixture;
  const [prompt] = fixture.prompts('watch-late');
  await fixture.send(prompt);
  const request = await fixture.nextRequest();
  const { source, nextRequest, reaches, turnsOf, textsOf } = await reload(fixture);
  expect(await nextRequest()).toEqual(request);
  await source.reply(request, { kind: 'allow' });
  await reaches(tab, 'done');
  expect([turnsOf(tab)[0].prompt, textsOf(tab)]).toEqual([prompt, ['Counting.One line.']]);
});

test('a turn that ended while no window was open is incomplete, and the next is a turn of its own', async () => {
  const fixture = await useTab();
  const { tab } = fixture;
  const [prompt] = fixture.prompts('watch-late');
  await fixture.send(prompt);
  await fixture.nextRequest();
  await fixture.source.dispose();
  tab.answer('allow');
  await expect.poll(() => tab.status).toBe('done');
  void tab.type(script({ text: 'Other.', tool: 'bash', args: { command: 'ls' } }));
  await expect.poll(() => tab.status).toBe('needs-you');
  const { nextRequest, turnsOf, textsOf, states } = await reload(fixture);
  expect((await nextRequest()).subjects).toMatchObject([{ target: 'ls' }]);
  expect(turnsOf(tab).map((turn) => [turn.prompt, turn.outcome])).toEqual([
    [prompt, 'incomplete'],
    [undefined, undefined],
  ]);
  expect([textsOf(tab), states]).toEqual([['Counting.', 'Other.'], ['working']]);
});

test('of the copies that release 0.1 kept for each window, the prompts of all survive', async () => {
  const { root, open, save } = useHistory();
  await save('tab', [{ ...turn('a'), prompt: 'First' }, turn('b')]);
  const [file] = filesUnder(root);
  renameSync(file, join(dirname(file), 'other-window.json'));
  await save('tab', [turn('a'), { ...turn('b'), prompt: 'Second' }]);
  expect((await open().load('tab')).map(({ prompt }) => prompt)).toEqual(['First', 'Second']);
});

test("saved turns are the user's alone, and go when the tab closes", async () => {
  const { source, host, tab, send, sessionOf } = await useTab();
  const saved = () => filesUnder(join(host.storage, 'hrack/turns'));
  await send('Hello');
  await expect.poll(saved).toHaveLength(1);
  expect([saved()[0], dirname(saved()[0])].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o600, 0o700,
  ]);
  await source.remove(sessionOf(tab));
  await source.dispose();
  expect(saved()).toEqual([]);
});

test('the newest turns are kept within 2 MiB a tab', async () => {
  const { root, open, save } = useHistory();
  const turns = [...'abcde'].map((id) => turn(id, id.repeat(600_000)));
  for (let reloads = 0; reloads < 6; reloads++) await save('tab', turns);
  expect(filesUnder(root).map((file) => statSync(file).size < 2 * 1024 * 1024)).toEqual([true]);
  const history = open();
  expect((await history.load('tab')).map(({ id }) => id)).toEqual(['c', 'd', 'e']);
  await history.flush();
});

test.each([
  ['damaged', (json) => json.slice(0, -9)],
  ['newer', (json) => json.replace('"version":1', '"version":2')],
])('a %s file is passed over and left alone', async (_, spoil) => {
  const { root, open, save } = useHistory();
  await save('../tab', [turn('a')]);
  const [file] = filesUnder(root);
  writeFileSync(file, spoil(readFileSync(file, 'utf8')));
  expect([await open().load('../tab'), filesUnder(root)]).toEqual([[], [file]]);
});

test('turns of tabs that closed unseen are cleared after a day', async () => {
  const { root, open, save } = useHistory();
  for (const id of ['open', 'long gone']) await save(id, [turn(id)]);
  for (const file of filesUnder(root)) utimesSync(dirname(file), 1, 1);
  await save('just gone', [turn('just gone')]);
  const history = open();
  history.keepOnly(['open']);
  await history.flush();
  const left = await Promise.all(['open', 'long gone', 'just gone'].map((id) => history.load(id)));
  expect(left.map((turns) => turns.length)).toEqual([1, 0, 1]);
});
