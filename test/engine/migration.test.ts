import { once } from 'node:events';
import { existsSync, globSync, readFileSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { rename, rm, utimes } from 'node:fs/promises';
import { createServer } from 'node:net';
import { basename, join, relative } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Drafts } from '../../src/compose/drafts.ts';
import { hasFirstReleaseData } from '../../src/engine/migration/first-release.ts';
import { Store } from '../../src/model/store.ts';
import { writeAtomic } from '../../src/platform/atomic-write.ts';
import { withEarlier } from '../../src/sources/hrack/saved-turns.ts';
import { FakeServer } from '../rig/fake-server.ts';
import { startHrack } from '../rig/hrack/index.ts';
import { script } from '../rig/script.ts';
import { useMachine } from './fixture.ts';

vi.mock('../../src/platform/atomic-write.ts', { spy: true });
vi.mock('node:fs/promises', { spy: true });
const realWrites = await vi.importActual('../../src/platform/atomic-write.ts');

/** Release 0.1 wrote these: `code` on a server of OpenCode 1.x, and `cursor` with one-shot runs of 2.x. */
const RECORDED = join(import.meta.dirname, 'first-release');
const TABS = { code: 'f787a46d-85f2-4dbb-b1b6-5a3c26c8953e', cursor: 'b423b48c-dc81-48e5-a5e5-c98392eed060' };
const CUT_OFF = { task: 'task:myhdy6gc-3d51ce5f', session: 'ses_d1edbf80effeHIu80R5XYQZjIY' };
const CLOSED_WINDOW = '0-0';
const HOUR = 3600_000;

const poll = (read) => expect.poll(read, { interval: 5 });
const filesIn = (root) => globSync(join(root, '**/*')).filter((path) => statSync(path).isFile());
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));
const recordsIn = (storage) => filesIn(join(storage, 'tasks'));
const recordOf = (storage, title) => recordsIn(storage).find((file) => readJson(file).title === title);
const setAge = (file, ms) => utimesSync(file, new Date(), new Date(Date.now() - ms));

/** A machine whose project is as the recorded tasks left it. */
function useUpgrade() {
  const machine = useMachine();
  const { sandbox, folder, server } = machine;
  sandbox.folder('project', { 'a.txt': 'one\n2\n', 'b.txt': 'red\n绿\n' });
  const rewrite = (file, changes) => sandbox.write(file, JSON.stringify({ ...readJson(file), ...changes }));
  return {
    ...machine,
    rewrite,
    storageOf(editor, { owner = CLOSED_WINDOW, without = [] } = {}) {
      const storage = join(sandbox.root, editor);
      for (const file of filesIn(join(RECORDED, editor))) {
        const text = readFileSync(file, 'utf8')
          .replaceAll('{project}', JSON.stringify(folder).slice(1, -1))
          .replace('local/other', 'fake/model');
        const name = relative(join(RECORDED, editor), file).replace('WINDOW', owner);
        setAge(sandbox.write(join(storage, name), text), HOUR);
      }
      for (const title of without) rmSync(recordOf(storage, title));
      return storage;
    },
    /** The turn that was under way when its window was killed. */
    resumeCutOff(on = server) {
      const mark = { version: 1, kind: 'task', access: 'edit' };
      on.sessions.set(CUT_OFF.session, {
        info: { id: CUT_OFF.session, folder, title: 'Cut off', rules: [], mark, updatedAt: Date.now() },
        messages: [{ kind: 'prompt', id: 'msg_0', at: Date.now(), text: 'Cut off' }],
        isRunning: true,
      });
      return on.agent('Cut off');
    },
  };
}

/** A port that is held open, as a window and a keeper of that release each hold one. */
async function listen(onSocket = (socket) => socket.resume()) {
  const sockets = new Set();
  const door = createServer((socket) => {
    sockets.add(socket);
    onSocket(socket.on('close', () => sockets.delete(socket)));
  });
  await once(door.listen(0, '127.0.0.1'), 'listening');
  function close() {
    door.close();
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(close);
  const { port } = door.address();
  return { port, name: `${process.pid}-${port}`, sockets, close };
}

/** Waits on each turn's prompt, answer and outcome, as a panel shows them. */
function turnsOf(window, sessionId) {
  const { transcript } = window.acquireTranscript(sessionId);
  const gistOf = ({ prompt, parts, outcome }) => [prompt?.split(' @@')[0], parts.at(-1)?.text, outcome];
  return poll(() => transcript.turns.map(gistOf));
}

it('opens two editors’ tasks whole, with their undo and drafts, and runs each queued one once', async () => {
  const { window: open, storageOf, resumeCutOff, server, agent, read, replace } = useUpgrade();
  const cutOff = resumeCutOff();
  const storages = { code: storageOf('code'), cursor: storageOf('cursor') };
  const [code, cursor] = [await open({ storage: storages.code }), await open({ storage: storages.cursor })];
  expect([cursor.inState('done'), cursor.row('Fail'), cursor.row('Queued in code').detail]).toMatchObject([
    ['Edit in one shot', 'Edit on the server'],
    { state: 'failed', detail: 'Bad key' },
    'Waits for “Cut off”, which may edit c.txt too.',
  ]);

  for (const [editor, title, answer, file, before] of [
    ['code', 'Edit on the server', 'It is a digit now.', 'a.txt', 'one\ntwo\n'],
    ['cursor', 'Edit in one shot', 'Translated.', 'b.txt', 'red\ngreen\n'],
  ]) {
    const sessionId = cursor.row(title).id;
    await turnsOf(cursor, sessionId).toEqual([[title, answer, 'done']]);
    const { turnId } = await cursor.call('session.lastTurn', { sessionId });
    await poll(() => cursor.store.summaries.get(sessionId)?.turns[turnId]).toMatchObject([
      { added: 1, removed: 1, state: 'applied' },
    ]);
    await cursor.call('changes.undo', { sessionId, turnId });
    expect(read(file)).toBe(before);

    const state = readJson(join(RECORDED, `${editor}.workspace-state.json`));
    const memory = {
      get: (key) => state[key],
      update: (key, value) => Object.assign(state, { [key]: value }),
    };
    const store = new Store();
    const drafts = new Drafts(memory, store);
    store.putSession(cursor.row(title));
    expect(drafts.of(sessionId).text).toBe(`Half a thought in ${editor}`);
  }

  cutOff.finish('At last');
  expect(await code.result(CUT_OFF.task)).toMatchObject({ outcome: 'done', answer: 'At last' });
  (await agent('Queued in code')).finish();
  (await agent('Queued in cursor')).finish();
  expect(code.inState('interrupted')).toEqual(['Cut off in one shot']);
  expect(await code.call('task.get', { taskId: code.row('Queued in cursor').id })).toMatchObject({
    timeoutMinutes: 5,
    runs: [{ model: 'fake/model' }],
  });

  await poll(() => code.inState('working')).toEqual([]);
  await replace();
  const later = await open({ storage: storages.code });
  expect(later.inState('done')).toHaveLength(5);
  await poll(() => later.store.summaries.get(later.row('Edit on the server').id)?.files).toMatchObject([
    { state: 'undone' },
  ]);
  expect([server.prompts.toSorted(), code.reports]).toEqual([['Queued in code', 'Queued in cursor'], []]);
  // A window of release 0.1 would adopt and run whatever it found here.
  expect(Object.values(storages).flatMap(recordsIn)).toEqual([]);
});

it('gives HRack’s tabs their turns, though it listed them and saw a turn first, and keeps both installations', async () => {
  const { window: open, client, storageOf, sandbox, folder, replace } = useUpgrade();
  const app = await startHrack(sandbox, { instant: true });
  onTestFinished(app.stop);
  for (const [name, sessionId] of Object.entries(TABS))
    Object.assign(app.openTab({ folder: sandbox.folder(`${folder}-${name}`), name }), { sessionId });
  const first = client();
  await first.call('sources.whenCurrent', {});
  const [code, cursor] = [`hrack:${TABS.code}`, `hrack:${TABS.cursor}`];
  const third = ['Third', 'Third answer', 'done'];
  await first.call('session.send', { sessionId: cursor, text: `Third ${script({ text: 'Third answer' })}` });
  await turnsOf(first, cursor).toEqual([third]);

  const saved = (name) => ['First', 'Second'].map((each) => [`${each} in ${name}`, `${each} answer`, 'done']);
  for (const editor of ['code', 'cursor']) {
    const storage = storageOf(editor);
    rmSync(join(storage, 'tasks'), { recursive: true });
    await open({ storage });
  }
  await turnsOf(first, code).toEqual(saved('code'));
  await turnsOf(first, cursor).toEqual([...saved('cursor'), third]);
  await replace();
  const later = await open();
  await later.call('session.loadTurns', { sessionId: cursor, page: 'newest' });
  await turnsOf(later, cursor).toEqual([...saved('cursor'), third]);
  expect((await later.call('hrack.installations', {})).map(({ label }) => label).sort()).toEqual([
    'Host: Linux',
    'WSL: Ubuntu',
  ]);
});

it('shows once a HRack turn that both releases saw, and ends one that only the old one saw begin', () => {
  const turn = (startedAt, text, more = {}) => ({
    ...{ id: `${startedAt}`, startedAt, parts: [{ kind: 'text', id: 'text', text }] },
    ...more,
  });
  const merge = (late, early) =>
    withEarlier([late], [early]).map(({ prompt, parts, outcome }) => [prompt, parts[0].text, outcome]);
  const [begun, done] = [
    turn(1, 'Half', { prompt: 'Ask' }),
    turn(1, 'Yes', { prompt: 'Ask', outcome: 'done' }),
  ];
  expect(merge(turn(HOUR, 'Half way'), begun)).toEqual([['Ask', 'Half way', undefined]]);
  expect(merge(turn(HOUR, 'Yes', { outcome: 'done' }), done)).toEqual([['Ask', 'Yes', 'done']]);
  expect(merge(turn(2, 'Yes', { prompt: 'Again' }), done)).toHaveLength(2);
  expect(merge(turn(HOUR, 'Other'), begun)[0]).toEqual(['Ask', 'Half', 'incomplete']);
});

it('comes to the same end from wherever it was killed', async () => {
  const { window: open, client, close, storageOf, resumeCutOff, rewrite, ...machine } = useUpgrade();
  const { sandbox, home, server, agent } = machine;
  const cutOff = resumeCutOff();
  const storage = storageOf('code');
  rewrite(recordOf(storage, 'Queued in code'), { after: CUT_OFF.task, rank: 0 });
  const contentsOf = (...roots) => roots.flatMap(filesIn).map((file) => [file, readFileSync(file, 'utf8')]);

  const states = new Map();
  function noteState() {
    const files = contentsOf(storage, home).map(([file, text]) => [file, text, statSync(file).mtime]);
    states.set(JSON.stringify(files), files);
  }
  const steps = new Map([
    [rename, renameSync],
    [rm, rmSync],
    [utimes, utimesSync],
    [writeAtomic, realWrites.writeAtomic],
  ]);
  const stopNoting = () => [...steps.keys()].map((step) => step.mockReset());
  onTestFinished(stopNoting);
  for (const [step, take] of steps)
    step.mockImplementation(async (...args) => {
      await take(...args);
      noteState();
    });

  async function migrate() {
    const window = await open({ storage });
    const rows = window.store.sessions.map(({ id, title, state, detail }) => [id, title, state, detail]);
    const result = {
      rows: rows.sort(),
      reports: window.reports,
      copies: contentsOf(join(home, 'changes-v1'), join(home, 'hrack')),
      hasMore: await hasFirstReleaseData(storage),
    };
    await close();
    return result;
  }
  const whole = await migrate();
  stopNoting();
  expect([whole.rows.length, whole.copies.length, whole.reports, whole.hasMore]).toEqual([4, 6, [], false]);
  expect(states.size).toBeGreaterThan(20);

  for (const [step, files] of [...states.values()].entries()) {
    for (const root of [storage, home]) rmSync(root, { recursive: true });
    for (const [file, text, time] of files) utimesSync(sandbox.write(file, text), time, time);
    // A terminal can start the next engine, which then acts on what it finds before any editor has joined.
    await client().call('sources.whenCurrent', {});
    expect(await migrate(), `after step ${step}`).toEqual(whole);
  }
  await open({ storage });
  expect(server.prompts).toEqual([]);
  cutOff.finish();
  await agent('Queued in code');
  expect(server.prompts).toEqual(['Queued in code']);
});

it('leaves an open window its tasks, and takes them and its last edits once it has gone', async () => {
  const { window: open, storageOf, rewrite, sandbox, server, agent, read } = useUpgrade();
  const [old, heir] = [await listen(), await listen()];
  const storage = storageOf('code', { owner: old.name, without: ['Cut off'] });
  const [records, journal] = [recordsIn(storage), join(storage, 'changes-v1')];
  renameSync(journal, join(sandbox.root, 'later'));
  const window = await open({ storage });
  expect([window.store.sessions, recordsIn(storage)]).toEqual([[], records]);

  // Another window of that release adopts them, just as the engine is about to.
  rename.mockImplementationOnce(async (from, to) => {
    for (const file of records) renameSync(file, file.replace(old.name, heir.name));
    renameSync(from, to);
  });
  onTestFinished(() => rename.mockReset());
  await poll(() => old.sockets.size).toBe(1);
  old.close();
  await poll(() => heir.sockets.size).toBe(1);

  rewrite(recordOf(storage, 'Queued in code'), { state: 'done', answer: 'Ran in the old window' });
  renameSync(join(sandbox.root, 'later'), journal);
  for (const file of filesIn(journal)) setAge(file, 0);
  heir.close();
  await poll(() => window.inState('done')).toEqual(['Edit on the server', 'Queued in code']);
  await window.call('changes.undo', { sessionId: window.row('Edit on the server').id });
  await window.submit('Next');
  await agent('Next');
  expect([read('a.txt'), server.prompts]).toEqual(['one\ntwo\n', ['Next']]);
});

it('runs a task once though two editors have a copy, and sets a damaged record aside', async () => {
  const { window: open, storageOf, sandbox, server, agent } = useUpgrade();
  const copy = join(sandbox.root, 'copy');
  renameSync(storageOf('code', { without: ['Cut off'] }), copy);
  const storage = storageOf('code', { without: ['Cut off'] });
  const damaged = sandbox.write(recordOf(storage, 'Fail'), '{"version":1,');
  const window = await open({ storage });
  (await agent('Queued in code')).finish();
  await window.result(window.row('Queued in code').id);
  const second = await open({ storage: copy });
  expect([second.row('Queued in code').state, server.prompts]).toEqual(['done', ['Queued in code']]);
  expect([window.reports, recordsIn(storage)]).toEqual([
    [expect.stringContaining(basename(damaged))],
    [`${damaged}.taken.damaged`],
  ]);
});

it('runs a task that was starting only if its prompt cannot have left', async () => {
  const { window: open, storageOf, rewrite, server, agent } = useUpgrade();
  const storage = storageOf('code');
  // Before the machine started, the note of a session may have been lost with the power.
  rewrite(recordOf(storage, 'Cut off'), { sessionId: undefined, updatedAt: 1 });
  rewrite(recordOf(storage, 'Queued in code'), { state: 'working', updatedAt: Date.now() });
  const window = await open({ storage });
  await agent('Queued in code');
  expect([window.inState('interrupted'), server.prompts]).toEqual([['Cut off'], ['Queued in code']]);
});

it('holds the old keeper’s server for as long as a task works on it, across engines', async () => {
  const { window: open, storageOf, resumeCutOff, sandbox, servers, home, replace } = useUpgrade();
  const url = 'http://kept.invalid';
  servers.set(url, new FakeServer());
  const cutOff = resumeCutOff(servers.get(url));
  const keeper = await listen((socket) =>
    socket.on('data', (said) =>
      `${said}` === 'challenge' ? socket.write(`password\n{"url":"${url}"}\n`) : socket.destroy(),
    ),
  );
  const storage = storageOf('code', { without: ['Queued in code'] });
  const record = {
    version: 1,
    pid: process.pid,
    port: keeper.port,
    challenge: 'challenge',
    password: 'password',
  };
  sandbox.write(join(storage, 'keeper/9.json'), '');
  sandbox.write(join(storage, 'keeper/10.json'), JSON.stringify(record));
  const options = { storage, user: { server: { opencodePath: join(sandbox.root, 'none') } } };

  await open(options);
  expect(Object.values(readJson(join(home, 'secrets.json')).serverPasswords)).toEqual(['password']);
  await replace();
  const window = await open(options);
  await turnsOf(window, CUT_OFF.task).toEqual([['Cut off', undefined, undefined]]);
  await poll(() => keeper.sockets.size).toBe(1);
  cutOff.finish('Kept');
  expect(await window.result(CUT_OFF.task)).toMatchObject({ outcome: 'done', answer: 'Kept' });
  await poll(() => keeper.sockets.size).toBe(0);
});

it('copies what an open window rewrites, brings back nothing, and removes the originals once nobody uses them', async () => {
  const { window: open, storageOf, rewrite, sandbox, home } = useUpgrade();
  const storage = storageOf('code', { without: ['Cut off', 'Queued in code'] });
  const presence = sandbox.write(join(storage, 'windows-v1', `${process.pid}`), '');
  const [turns] = filesIn(join(storage, 'hrack/turns'));
  const [edit] = globSync(join(storage, 'changes-v1/*/*.edit'));
  const copyOf = (file) => join(home, relative(storage, file));
  await open({ storage });
  rmSync(copyOf(edit));
  rewrite(turns, { savedAt: 2 });
  await open({ storage });
  expect([readJson(copyOf(turns)).savedAt, existsSync(copyOf(edit))]).toEqual([2, false]);

  sandbox.write(join(storage, 'copied-until'), `${Date.now() - HOUR / 2}`);
  await open({ storage });
  expect(existsSync(turns)).toBe(true);
  rmSync(presence);
  await open({ storage });
  expect([filesIn(storage), existsSync(copyOf(turns))]).toEqual([[], true]);
});
