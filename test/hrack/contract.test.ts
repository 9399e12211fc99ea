import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Client } from '../../src/sources/hrack/client.ts';
import { RESULTS } from '../../src/sources/hrack/protocol.ts';
import { selectTransport } from '../../src/sources/hrack/select-transport.ts';
import { HOST } from '../rig/hrack/app.ts';
import { useHrack, useSandbox, useTab } from './fixture.ts';
import { promptsOf } from './recordings.ts';

describe.each(['socket', 'cli'])('over the %s', (transport) => {
  async function useClient() {
    const { sandbox, folder } = useSandbox();
    const hrack = await useHrack(sandbox);
    const machine = {
      platform: process.platform,
      user: '',
      env: { ...sandbox.env, ELECTRON_RUN_AS_NODE: '1' },
    };
    const client = new Client(
      await selectTransport({ path: () => hrack.executable, transport: () => transport }, machine),
    );
    onTestFinished(() => client.transport.close());
    expect(client.transport.kind).toBe(transport);
    return { sandbox, folder, hrack, client };
  }

  async function watchToEnd(client, sessionId, signal = new AbortController().signal) {
    return Array.fromAsync(await client.watch(sessionId, signal), (event) => event.type);
  }

  test('all 15 methods work', async () => {
    const { client, hrack, folder } = await useClient();
    const [runAndAsk, run, ask] = promptsOf('all-methods');
    const { installationId } = HOST;
    expect(await client.call('opencode.models', { installationId })).toEqual({
      ...HOST,
      models: [{ id: 'local/scripted' }],
    });
    const tab = {
      workspace: folder,
      model: 'local/scripted',
      agent: 'plan',
      name: 'Fix add',
      installationId,
    };
    const { sessionId } = await client.call('opencode.create', tab);
    expect(hrack.callsTo('opencode.create')).toEqual([tab]);
    const events = watchToEnd(client, sessionId);
    await expect.poll(() => hrack.app.tabs[0].watches.size).toBe(1);

    const call = (verb, params = {}) => client.call(`session.${verb}`, { sessionId, ...params });
    const blocked = async () => ({ requestId: (await call('wait', { until: 'blocked' })).blocked.requestId });
    const ended = () => expect.poll(() => hrack.app.tabs[0].status).toBe('done');
    await call('send', { text: runAndAsk });
    const first = await blocked();
    expect(await call('approve', { ...first, remember: false })).toEqual(first);
    expect(await call('approve', { ...first, remember: true })).toEqual({ ...first, already: true });
    const [{ requestId, form }] = (await call('questions')).questions;
    expect(form.questions[0].header).toBe('Test runner');
    await call('answer', { requestId, json: '{"answers":[["Vitest"]]}' });
    await ended();
    expect((await call('turn')).delta).toMatchObject({
      text: 'Done.',
      tools: [{ output: 'one\n' }, { output: expect.stringContaining('"Vitest"') }],
    });

    await call('send', { text: run });
    await call('deny', await blocked());
    await ended();
    await call('send', { text: ask });
    await call('reject-question', await blocked());
    await ended();
    await call('rename', { name: 'New name' });
    expect(await call('mode', { agent: 'build' })).toEqual({ agent: 'build' });
    expect(await client.call('sessions.list', {})).toMatchObject([
      { sessionId, name: 'New name', status: 'done' },
    ]);
    await call('close');

    expect((await events).join()).toBe('blocked,blocked,turn,blocked,turn,blocked,turn,exited');
    expect(new Set(hrack.bridge.calls.map(({ method }) => method))).toEqual(
      new Set([...Object.keys(RESULTS), 'session.watch']),
    );
    expect(JSON.stringify(hrack.runs())).not.toContain(hrack.token);
  });

  test('text arrives byte for byte', async () => {
    const { client, hrack, folder } = await useClient();
    const tab = hrack.openTab({ folder });
    const text =
      '--help "a" \'b\' %PATH% & $(c) `d`\n\tsecond\r\nopencode:x 你好 🙂 \u2028 --hrack-cli --remember';
    await client.call('session.send', { sessionId: tab.sessionId, text });
    await expect.poll(() => tab.prompts).toEqual([text]);
  });

  test("a refusal keeps HRack's code and words", async () => {
    const { client } = await useClient();
    const refusal = { code: 'not-found', message: 'HRack refused: OpenCode session not found: nope' };
    await expect(client.call('session.turn', { sessionId: 'nope' })).rejects.toMatchObject(refusal);
    await expect(watchToEnd(client, 'nope')).rejects.toMatchObject(refusal);
  });

  test('a wrong token is named as the cause', async () => {
    const { client, hrack, sandbox } = await useClient();
    sandbox.write(hrack.tokenFile, 'f'.repeat(64));
    await expect(client.call('sessions.list', {})).rejects.toThrow('did not accept its bridge token');
  });

  test('when HRack quits a watch ends, a wait is lost and the next call finds it not running', async () => {
    const { client, hrack, folder } = await useClient();
    const { sessionId, watches } = hrack.openTab({ folder });
    const events = watchToEnd(client, sessionId);
    const waiting = client.call('session.wait', { sessionId, until: 'turn' }).catch((error) => error.code);
    await expect.poll(() => watches.size).toBe(2);
    await hrack.stop();
    expect([await events, await waiting]).toEqual([[], 'lost']);
    await expect(client.call('sessions.list', {})).rejects.toMatchObject({ code: 'not-running' });
  });

  test('a cancelled watch lets go of the tab', async () => {
    const { client, hrack, folder } = await useClient();
    const { sessionId, watches } = hrack.openTab({ folder });
    const cancel = new AbortController();
    const events = watchToEnd(client, sessionId, cancel.signal);
    await expect.poll(() => watches.size).toBe(1);
    cancel.abort();
    expect(await events).toEqual([]);
    await expect.poll(() => watches.size).toBe(0);
  });

  test('a call that HRack never answers times out', async () => {
    const { client, hrack } = await useClient();
    hrack.bridge.intercept = () => new Promise(() => {});
    await expect(client.transport.call('sessions.list', {}, 50)).rejects.toMatchObject({ code: 'no-answer' });
  });

  test('a message leads to edits that are made only once allowed, and the tab can be renamed and closed', async () => {
    const {
      source,
      store,
      hrack,
      folder,
      tab,
      prompts,
      send,
      nextRequest,
      reaches,
      sessionOf,
      turnsOf,
      states,
      host,
    } = await useTab({ transport });
    const [prompt] = prompts('permission-edit');
    const code = () => readFileSync(join(folder, 'add.js'), 'utf8');
    await send(prompt);
    const edit = await nextRequest();
    expect(edit.subjects).toEqual([
      {
        verb: 'edit',
        target: join(folder, 'add.js'),
        patch: '@@\n-a - b\n+a + b\n',
        edits: [expect.objectContaining({ kind: 'update' })],
      },
    ]);
    expect(store.stateOf(sessionOf(tab))).toBe('needs-you');
    expect(code()).toContain('a - b');
    expect(await source.reply(edit, { kind: 'allow' })).toBe('accepted');
    expect(store.request(edit.id)).toBeUndefined();
    await source.reply(await nextRequest(), { kind: 'allow' });
    await reaches(tab, 'done');
    expect(code()).toContain('a + b');
    expect(turnsOf(tab)).toMatchObject([
      {
        prompt,
        outcome: 'done',
        parts: [{ name: 'read' }, { status: 'done' }, { status: 'done' }, { text: 'Fixed.' }],
      },
    ]);
    expect(states).toEqual(['idle', 'working', 'done']);

    await source.rename(sessionOf(tab), 'Fix add');
    expect(sessionOf(tab)).toMatchObject({ title: 'Fix add', source: 'hrack', folder });
    await source.remove(sessionOf(tab));
    expect([store.sessions, hrack.app.tabs, host.reported]).toEqual([[], [], []]);
    expect(hrack.callsTo('session.watch')).toHaveLength(1);
  });

  test('several questions are shown whole and answered together', async () => {
    const { source, tab, prompts, send, nextRequest, reaches, turnsOf } = await useTab({ transport });
    await send(prompts('question-several')[0]);
    const request = await nextRequest();
    expect(request.questions).toMatchObject([
      { header: 'Test runner', text: 'Which test runner should I set up?', multiple: false },
      { header: 'Targets', multiple: true, options: [{ label: 'Linux', description: 'Use Linux' }, {}, {}] },
    ]);
    await source.reply(request, { kind: 'answer', answers: [['my own'], ['Linux', 'macOS']] });
    await reaches(tab, 'done');
    expect(turnsOf(tab)[0].parts[0].output).toMatch(/="my own".*="Linux, macOS"/);
  });
});
