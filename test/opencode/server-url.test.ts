import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { freePort } from '../rig/ports.ts';
import { startRelay } from '../rig/relay.ts';
import { script } from '../rig/script.ts';
import { callServer, createOpenCodeFixture, GENERATIONS } from './fixture.ts';

describe.each(GENERATIONS)('the user’s own OpenCode %i.x server', (generation) => {
  let fixture;
  let server;
  let relay;
  let window;
  let folder;

  beforeAll(async () => {
    fixture = await createOpenCodeFixture(generation);
    folder = fixture.sandbox.folder('project');
    relay = await startRelay(() => server.serverUrl);
    server = await fixture.serve(await freePort(), 'opén sesame');
  });
  beforeEach(async () => {
    // Only the watchdog counts in intervals, so a test can make a silence last as long as it needs.
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    window = fixture.window({ serverUrl: `${relay.url}/`, password: server.password, path: '/nowhere' });
    await window.source.prepare(folder);
  });
  afterEach(async () => {
    await fixture.closeWindows();
    vi.useRealTimers();
  });
  afterAll(() => {
    relay.stop();
    return fixture.end();
  });

  /** Starts two turns, and has one end and the other ask while `disturb` keeps the window from seeing it. */
  async function behindItsBack(name, disturb) {
    const witness = fixture.window(server);
    await witness.source.prepare(folder);
    const ending = await window.start(folder, [{ text: 'Unseen end', holdUntil: name }]);
    const asking = await window.start(folder, [
      { text: 'Wait', holdUntil: name, ...fixture.call.shell('echo unseen') },
    ]);
    await expect.poll(() => [window.text(ending), window.text(asking)]).toEqual(['Unseen end', 'Wait']);
    const mend = disturb();
    fixture.model.release(name);
    await Promise.all([witness.ending(ending), witness.request(asking)]);
    await witness.source.dispose();
    await mend(asking);

    expect((await window.request(asking)).subjects).toMatchObject([{ target: 'echo unseen' }]);
    await window.answerAll(asking, { kind: 'allow' });
    await expect.poll(() => window.row(ending).state).toBe('done');
    expect([window.text(ending), window.row(asking).state]).toEqual(['Unseen end', 'done']);
    expect(window.calls(asking)).toMatchObject([{ status: 'done' }]);
    return window.states(ending);
  }

  test('a cut stream loses no ending and no request', async () => {
    expect(await behindItsBack('cut', () => relay.stall() && relay.cut)).toEqual(['idle', 'working', 'done']);
  });

  test('a stream that stays open but falls silent is noticed', async () => {
    const states = await behindItsBack(
      'silent',
      () => relay.stall() && (() => vi.advanceTimersByTime(31_000)),
    );
    expect(states).toEqual(['idle', 'working', 'done']);
  });

  test('late events tell no ending twice', async () => {
    const states = await behindItsBack('late', () => {
      const resume = relay.stall();
      return async () => {
        for (const session of window.store.sessions.filter(({ state }) => state === 'working'))
          await window.source.loadTurns(session, 'newest');
        resume();
      };
    });
    expect(states).toEqual(['idle', 'working', 'done']);
  });

  test('turns read as interrupted while it is out of reach, and recover with it', async () => {
    const states = await behindItsBack('outage', () => {
      const accept = relay.refuse();
      return async (asking) => {
        await window.ending(asking);
        accept();
      };
    });
    expect(states).toEqual(['idle', 'working', 'interrupted', 'done']);
  });

  test('a turn whose events are late is working, not done as the one before it', async () => {
    const session = await window.start(folder, [{ text: 'First' }]);
    await window.ending(session);
    const resume = relay.stall();
    await window.source.send(session, script({ text: 'Second', holdUntil: 'second' }));
    await window.source.loadTurns(session, 'newest');
    expect(window.row(session).state).toBe('working');
    resume();
    fixture.model.release('second');
    await window.ending(session);
    expect(window.changesOf(session).slice(3)).toMatchObject([
      { state: 'working' },
      { state: 'done', text: 'Second' },
    ]);
  });

  test('a late answer changes nothing, even before the window has heard of the first', async () => {
    const session = await window.start(folder, [
      fixture.call.shell('echo once'),
      { text: 'Goes on', holdUntil: 'answered' },
    ]);
    const request = await window.request(session);
    const other = fixture.window(server);
    other.source.watch([folder]);
    await other.request(session);
    const resume = relay.stall();
    await other.source.reply(request, { kind: 'allow' });
    expect(await window.source.reply(request, { kind: 'deny' })).toBe('already-answered');
    resume();
    fixture.model.release('answered');
    expect(await window.ending(session)).toBe('done');
  });

  test('a task takes one call to create and one to send', async () => {
    relay.calls.length = 0;
    await window.ending(await window.start(folder, [{ text: 'Quick' }]));
    expect(relay.calls.filter((call) => !call.startsWith('GET'))).toEqual([
      expect.stringMatching(/session(\?|$)/),
      expect.stringContaining('/prompt'),
    ]);
  });

  test('watching loads no folder that has only old sessions', async () => {
    const elsewhere = fixture.sandbox.folder('elsewhere');
    const old = await window.source.create({ folder: elsewhere, title: 'Old', access: 'read', kind: 'task' });
    const recent = await window.start(folder, [{ text: 'Here' }]);
    await window.ending(recent);
    await fixture.closeWindows();
    relay.calls.length = 0;

    const watcher = fixture.window({ serverUrl: relay.url, password: server.password });
    watcher.source.watch([folder]);
    await watcher.ending(recent);
    expect(watcher.row(old)).toBeUndefined();
    const named = relay.calls.flatMap((call) => /directory(?:%5D)?=([^&]+)/.exec(call)?.[1] ?? []);
    expect(new Set(named.map(decodeURIComponent))).toEqual(new Set([folder]));
  });

  test('a session started elsewhere keeps its agent and gets no rules', async () => {
    const created = await (generation === 1
      ? callServer(server, 'POST', `/session?directory=${folder}`, { title: 'Theirs', agent: 'plan' })
      : callServer(server, 'POST', '/api/session', {
          title: 'Theirs',
          agent: 'plan',
          location: { directory: folder },
        }));
    const session = { id: `opencode:${(created.data ?? created).id}` };
    await expect.poll(() => window.row(session)).toMatchObject({ state: 'idle', taskId: undefined });
    await window.source.send(
      session,
      script(fixture.call.shell('echo unasked'), fixture.call.write(`${folder}/planned.txt`)),
    );
    await window.ending(session);
    expect(window.calls(session).map(({ status }) => status)).toEqual(['done', 'failed']);
  });

  test('a wrong password is named once, and the right one is taken up', async () => {
    const settings = { serverUrl: server.serverUrl, password: 'wrong' };
    const { source, host } = fixture.window(settings);
    source.watch([folder]);
    await expect(source.prepare(folder)).rejects.toMatchObject({ remedies: ['set-server-password'] });
    expect(host.reported).toMatchObject([{ message: expect.stringContaining('refused the password') }]);
    settings.password = server.password;
    await source.reconnect();
    expect((await source.diagnose()).at(-1)).toContain(`OpenCode ${generation}.`);
    expect(fixture.servers()).toHaveLength(1);
  });
});
