import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { EngineWatcher } from '../../src/client/engine-watcher.ts';
import { Emitter } from '../../src/common/emitter.ts';
import { dialEngine } from '../../src/platform/engine-socket.ts';
import { readLines } from '../../src/platform/lines.ts';
import { MAX_MESSAGE_LENGTH } from '../../src/protocol/rpc.ts';
import { startHrack } from '../rig/hrack/index.ts';
import { script } from '../rig/script.ts';
import { engineOn, RELEASE, useMachine } from './fixture.ts';

const line = (method, params = {}) => `${JSON.stringify({ jsonrpc: '2.0', id: method, method, params })}\n`;

/** A client that speaks the protocol by hand. */
async function rawClient(home) {
  const socket = await dialEngine(home);
  onTestFinished(() => socket.destroy());
  const lines = readLines(socket, MAX_MESSAGE_LENGTH);
  return {
    socket,
    async exchange(...pieces) {
      for (const piece of pieces) socket.write(piece);
      for (;;) {
        const message = JSON.parse((await lines.next()).value.text);
        if (!message.method) return message;
      }
    },
  };
}

it.each(['short', 'long '.repeat(30)])(
  'gives twenty clients that start at once one engine, in a home named %s',
  async (name) => {
    const { sandbox } = useMachine();
    const home = join(sandbox.root, name);
    const machine = engineOn({ ...sandbox, env: { ...sandbox.env, PATCHBAY_HOME: home } });
    onTestFinished(machine.close);
    for (const round of [1, 2]) {
      await Promise.all(Array.from({ length: 20 }, () => machine.client().connect()));
      expect(machine.engines).toHaveLength(round);
      await machine.replace();
    }
    expect(statSync(join(home, 'run')).mode & 0o777).toBe(0o700);
  },
);

it('answers a malformed, unknown or oversized message with an error, and goes on', async () => {
  const { window: open, home } = useMachine();
  const window = await open();
  const { exchange } = await rawClient(home);
  const errorFor = async (...pieces) => (await exchange(...pieces)).error?.message;
  for (const junk of ['{"cut":\n', 'null\n', '[1]\n', Buffer.from([0xff, 0, 10])])
    expect(await errorFor(junk)).toContain('not JSON-RPC');
  expect(await errorFor(line('constructor'))).toContain('no method');
  expect(await errorFor(line('task.get', { taskId: 'x' }))).toContain('has to join');
  expect(await errorFor(line('join', { protocol: 99, env: {} }))).toContain('another release');
  expect(await errorFor(line('join', { protocol: 1, env: {} }))).toBeUndefined();
  expect(await errorFor(line('task.submit', { id: '../x' }))).toContain('is wrong in: id, folder');
  expect(await errorFor(Buffer.alloc(MAX_MESSAGE_LENGTH + 1, 'x'), '\n')).toContain('too long');
  expect((await exchange(line('hello'))).result.pid).toBe(process.pid);
  await window.submit('still works');
});

it('is held up by no client that stops reading, and brings that one up to date afterwards', async () => {
  const { window: open, agent, home } = useMachine();
  const window = await open();
  const sessionId = await window.submit('a');
  const { transcript } = window.acquireTranscript(sessionId);
  const slow = await dialEngine(home);
  onTestFinished(() => slow.destroy());
  slow.write(line('join', { protocol: 1, env: {} }) + line('session.watch', { sessionId }));
  const talker = await agent('a');
  for (let index = 0; index < 40; index++) {
    talker.say(`${index}`.padEnd(100_000));
    await expect.poll(() => transcript.turns[0]?.parts[0]?.text.trim(), { interval: 1 }).toBe(`${index}`);
  }
  for (let index = 0; index < 1500; index++) talker.say('x');
  talker.finish();
  expect(await window.result(sessionId)).toMatchObject({ outcome: 'done' });
  for await (const { text } of readLines(slow, MAX_MESSAGE_LENGTH))
    if (text.includes('"state":"done"')) break;
});

it('gives way to a newer client with no turn lost, and stays for an older one', async () => {
  const { window: open, client, engines, agent, server } = useMachine();
  const old = await open();
  const id = await old.submit('a');
  const request = (await agent('a')).ask('npm test');
  const newer = client({ release: { ...RELEASE, version: '10.0.0' } });
  await newer.connect();
  expect(await old.reply(request)).toBe('accepted');
  expect([(await old.call('hello', {})).release.version, engines.length]).toEqual(['10.0.0', 2]);
  (await agent('a')).finish();
  expect([await newer.result(id), server.prompts]).toEqual([{ outcome: 'done', answer: 'From a' }, ['a']]);
});

it('takes one answer of many, and shows no window a request that "Always" has settled', async () => {
  const { window: open, agent, server } = useMachine();
  const windows = [await open(), await open()];
  await windows[0].submit('a');
  const asking = await agent('a');
  const [first] = ['echo 1', 'echo 2', 'patchbay list'].map(asking.ask);
  await expect.poll(() => windows[1].store.requests).toHaveLength(3);
  const shown = new Set();
  windows[1].store.onRequests(() =>
    queueMicrotask(() => shown.add(windows[1].store.requests[0].subjects[0].target)),
  );
  const replies = await Promise.all(windows.map((window) => window.reply(first, 'always')));
  asking.ask('echo 3');
  await expect.poll(() => server.answers).toHaveLength(3);
  expect([replies.sort(), shown.has('echo 2'), shown.has('echo 3')]).toEqual([
    ['accepted', 'already-answered'],
    false,
    false,
  ]);
  await expect(windows[0].reply(windows[0].store.requests[0].id, 'always')).rejects.toThrow(
    'only be allowed once',
  );
});

it('gives a window that opens during a stream its beginning, and of other folders only what is at work', async () => {
  const { window: open, agent, sandbox } = useMachine();
  const first = await open();
  await first.submit('ended');
  (await agent('ended')).finish();
  const sessionId = await first.submit('streams');
  (await agent('streams')).say('The beginning');
  await expect.poll(() => first.inState('done')).toEqual(['ended']);
  const other = await open({ folders: [sandbox.folder('other')] });
  const { transcript } = other.acquireTranscript(sessionId);
  await expect.poll(() => transcript.turns[0]?.parts).toMatchObject([{ text: 'The beginning' }]);
  expect(other.store.sessions.map(({ title }) => title)).toEqual(['streams']);
});

it('sends two windows’ messages to one HRack tab one after the other', async () => {
  const { window: open, sandbox, folder } = useMachine();
  const hrack = await startHrack(sandbox);
  onTestFinished(hrack.stop);
  hrack.openTab({ folder, name: 'Tab' });
  const windows = [await open(), await open()];
  const sessionId = windows[0].row('Tab').id;
  const { transcript } = windows[1].acquireTranscript(sessionId);
  const texts = ['One', 'Two'].map((text) => script({ text }));
  await Promise.all(
    windows.map((window, index) => window.call('session.send', { sessionId, text: texts[index] })),
  );
  await expect.poll(() => transcript.turns.map(({ parts }) => parts[0]?.text).sort()).toEqual(['One', 'Two']);
  expect(transcript.turns.map(({ prompt }) => prompt).sort()).toEqual(
    texts.map((text) => expect.stringContaining(text)),
  );
});

it('works only where a trusted window or the command line has been, within what the folder allows', async () => {
  const { window: open, client, sandbox, folder } = useMachine();
  const stranger = sandbox.folder('stranger');
  const window = await open({ folder: { ceiling: 'read' } });
  await expect(window.submit('a', { folder: stranger })).rejects.toThrow('not trusted');
  window.dispose();
  const cli = client();
  const accessIn = async (path) =>
    (await cli.call('task.get', { taskId: await cli.submit('b', { folder: path, access: 'opencode' }) }))
      .access;
  expect([
    await accessIn(stranger),
    await accessIn(folder),
    await accessIn(sandbox.folder('project/src')),
  ]).toEqual(['opencode', 'read', 'read']);
});

it('tells the webhook with no window open and after a restart, and takes over an old one only once', async () => {
  const { window: open, agent, replace, start, home } = useMachine();
  const posts = [];
  const listener = createServer(async (request, response) =>
    response.end(`${posts.push(await json(request))}`),
  );
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => listener.close().closeAllConnections());
  const target = { version: 1, format: 'json', url: `http://127.0.0.1:${listener.address().port}/hook` };
  const window = await open();
  await window.call('webhook.set', { target, isImport: true });
  await window.call('webhook.set', { target: { ...target, url: `${target.url}/second` }, isImport: true });
  await window.submit('a');
  await agent('a');
  window.dispose();
  await replace();
  await start();
  (await agent('a')).ask('npm test');
  await expect.poll(() => posts).toHaveLength(1);
  (await agent('a')).finish();
  await expect.poll(() => posts.map(({ state }) => state)).toEqual(['needs-you', 'done']);
  const secrets = join(home, 'secrets.json');
  expect([statSync(secrets).mode & 0o777, readFileSync(secrets, 'utf8').includes('second')]).toEqual([
    0o600,
    false,
  ]);
});

it('is started by a window only for something to follow, and not again once it was stopped', async () => {
  const { client, sandbox, folder, home, engines } = useMachine();
  const window = client();
  let looks = 0;
  const hrack = { path: () => undefined, transport: () => (++looks ? 'auto' : '') };
  const options = {
    home,
    env: sandbox.env,
    storage: sandbox.root,
    hrack,
    folders: () => [folder],
    serverUrl() {},
    report: expect.unreachable,
  };
  const watcher = new EngineWatcher(window, options);
  onTestFinished(() => watcher.dispose());
  await expect.poll(() => looks).toBe(2);
  expect(engines).toEqual([]);

  const app = await startHrack(sandbox);
  onTestFinished(app.stop);
  app.openTab({ folder, name: 'Tab' });
  await expect.poll(() => window.row('Tab')).toBeDefined();
  await engines[0].close('stopped');
  await expect.poll(() => window.row('Tab')).toBeUndefined();
  expect(engines).toHaveLength(1);
});

it('tells its clients why it ends, however quickly it does', async () => {
  const { client, engines } = useMachine();
  const idle = client();
  await idle.call('sources.whenCurrent', {});
  const reason = new Promise((resolve) => idle.onDisconnect(resolve));
  await engines[0].close('stopped');
  expect(await reason).toBe('stopped');
});

it('has a listener that throws keep an event from no other', async () => {
  const [emitter, heard] = [new Emitter(), []];
  const reject = Promise.reject;
  const faults = [];
  Promise.reject = (error) => faults.push(error.message);
  emitter.on(() => JSON.parse('{'));
  emitter.on((value) => heard.push(value));
  emitter.emit('news');
  Promise.reject = reject;
  expect([heard, faults.length]).toEqual([['news'], 1]);
});
