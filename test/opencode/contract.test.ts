import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { script } from '../rig/script.ts';
import { COLOUR, callServer, createOpenCodeFixture, GENERATIONS } from './fixture.ts';

describe.each(GENERATIONS)('OpenCode %i.x', (generation) => {
  let fixture;
  let window;
  let source;
  let call;
  let folder;

  beforeAll(async () => {
    fixture = await createOpenCodeFixture(generation, {
      subagent_depth: 2,
      experimental: { subagent_depth: 2 },
      agent: {
        nester: { mode: 'subagent', description: 'Nests', permission: { task: 'allow', bash: 'ask' } },
      },
    });
    window = fixture.window();
    ({ source } = window);
    ({ call } = fixture);
    folder = fixture.sandbox.folder('project', { 'a.txt': 'one\n' });
    await Promise.all([source.prepare(folder), source.prepare(folder)]);
  });
  afterAll(() => fixture.end());

  describe('a turn', () => {
    test('streams, and ends once with its text in place', async () => {
      const session = await window.start(folder, [
        { reasoning: 'Hmm.', text: 'Héllo 世界', chunk: 2, holdUntil: 'stream' },
      ]);
      expect(window.row(session)).toMatchObject({
        taskId: 'task:test',
        folder,
        state: 'working',
        can: ['stop', 'compose', 'rename', 'delete'],
      });
      await expect.poll(() => window.text(session)).toBe('Héllo 世界');
      fixture.model.release('stream');
      await window.ending(session);

      expect(window.changesOf(session)).toMatchObject([
        { state: 'idle' },
        { state: 'working' },
        { state: 'done', text: 'Héllo 世界' },
      ]);
      expect(window.turns(session)).toMatchObject([
        { outcome: 'done', parts: [{ kind: 'reasoning', text: 'Hmm.' }, { kind: 'text' }] },
      ]);
      expect(fixture.servers()).toHaveLength(1);
    });

    test('carries a large prompt to the model byte for byte', async () => {
      const prompt = `--flag "a" %PATH% & /b\r\n\tline\n${'é'.repeat(500_000)} end`;
      const session = await source.create({ folder, title: 'Large', access: 'read', kind: 'conversation' });
      await source.send(session, prompt);
      expect(await window.ending(session)).toBe('done');
      expect(fixture.model.requests.at(-1).prompt === prompt).toBe(true);
      expect(window.turns(session)[0].prompt === prompt).toBe(true);
      expect(window.row(session).taskId).toBeUndefined();
    });

    test('shows its tool calls with their results', async () => {
      const steps = [call.edit(join(folder, 'a.txt'), 'one', 'two'), call.shell('echo out; exit 3')];
      const session = await window.start(folder, steps, { access: 'opencode' });
      await window.ending(session);
      expect(window.calls(session)).toMatchObject([
        { action: 'edit', status: 'done', patch: expect.stringContaining('-one\n+two') },
        {
          action: 'command',
          subject: 'echo out; exit 3',
          output: expect.stringContaining('out'),
          exitCode: 3,
        },
      ]);
    });

    test('fails once with the model’s error, and the next one starts afresh', async () => {
      const session = await window.start(folder, [{ status: 401, text: 'Your key has expired' }]);
      await window.ending(session);
      expect(window.row(session).detail).toContain('Your key has expired');
      await source.send(session, script({ text: 'Better' }));
      await window.ending(session);
      expect(window.states(session)).toEqual(['idle', 'working', 'failed', 'working', 'done']);
      expect(window.turns(session).map((turn) => turn.outcome)).toEqual(['failed', 'done']);
    });

    test('fails with the cause when the model does not exist', async () => {
      const other = fixture.sandbox.folder('bad-model', {
        'opencode.json': JSON.stringify({ agent: { build: { model: 'local/misspelt' } } }),
      });
      const session = await window.start(other, [{ text: 'Never' }]);
      expect(await window.ending(session)).toBe('failed');
      expect(window.row(session).detail).toContain('misspelt');
    });

    test.each(['length', 'content_filter'])(
      'is not done when its answer breaks off with “%s”',
      async (finish) => {
        const session = await window.start(folder, [{ text: 'Half an ans', finish }]);
        expect(await window.ending(session)).toMatch(/incomplete|failed/);

        expect(window.row(session).detail).toBeTruthy();
      },
    );

    test('shows why and how long it waits to retry, and can be stopped then', async () => {
      const session = await window.start(folder, [
        { status: 429, text: 'Slow down', headers: { 'retry-after': '600' } },
      ]);
      await expect.poll(() => window.row(session).detail).toMatch(/^Retry \d after 10 min, at .*Slow down/);
      expect(window.row(session).can).toContain('stop');
      await source.stop(session);
      expect(await window.ending(session)).toBe('stopped');
    });

    test('keeps its partial text when stopped', async () => {
      const session = await window.start(folder, [{ text: 'So far', hang: true }]);
      await expect.poll(() => window.text(session)).toBe('So far');
      await source.stop(session);
      await window.ending(session);
      expect(window.changesOf(session).slice(2)).toMatchObject([{ state: 'stopped', text: 'So far' }]);
    });

    test('can be stopped the moment it is sent', async () => {
      const session = await window.start(folder, [{ text: 'So far', hang: true }]);
      await source.stop(session);
      expect(await window.ending(session)).toBe('stopped');
    });

    test('takes its subagent and their commands along when stopped', async () => {
      const session = await window.start(folder, [call.subagent(script(call.shell('sleep 601')))], {
        access: 'opencode',
      });
      await expect.poll(() => fixture.processes(/^sleep 601/)).toHaveLength(1);
      await source.stop(session);
      await expect.poll(() => fixture.processes(/sleep 601/)).toEqual([]);
      const child = window.store.sessions.find(({ parentId }) => parentId === session.id);
      expect([await window.ending(session), await window.ending(child)]).toEqual(['stopped', 'stopped']);
      expect(window.calls(child)).toMatchObject([{ status: 'failed' }]);
    });

    describe.runIf(generation === 2)('with work in the background', () => {
      const inBackground = ({ tool, args }) => ({ tool, args: { ...args, background: true } });

      test.each([
        ['a command', 'stopped', () => call.shell('sleep 602')],
        ['a command', 'denied', () => call.shell('sleep 602')],
        ['a subagent', 'stopped', () => call.subagent(script(call.shell('sleep 602')))],
      ])('ends %s when %s, and is not woken by that', async (_, how, work) => {
        const session = await window.start(folder, [inBackground(work()), call.question(COLOUR)], {
          access: 'opencode',
        });
        const request = await window.request(session);
        await expect.poll(() => fixture.processes(/^sleep 602/)).toHaveLength(1);
        const calledBefore = fixture.model.requests.length;
        await (how === 'stopped' ? source.stop(session) : source.reply(request, { kind: 'deny' }));
        await expect.poll(() => fixture.processes(/sleep 602/)).toEqual([]);

        await window.ending(await window.start(folder, [{ text: 'Meanwhile' }]));
        expect(window.states(session)).toEqual(['idle', 'working', 'stopped']);
        expect(fixture.model.requests.length).toBe(calledBefore + 1);
      });
    });
  });

  test('a notice reaches the model at its next step or with the next prompt, and begins no turn', async () => {
    const choice = { agent: 'plan', model: 'local/other', variant: 'high' };
    const steps = [
      { ...call.read(join(folder, 'a.txt')), text: 'First', holdUntil: 'told' },
      { text: 'Answer' },
    ];
    const session = await window.start(folder, steps, choice);
    await expect.poll(() => window.text(session)).toBe('First');
    await source.tellAgent(session, 'During');
    fixture.model.release('told');
    await window.ending(session);
    const { length } = fixture.model.requests;
    expect(fixture.model.requests.at(-1).reminders.join()).toContain('During');

    await source.tellAgent(session, 'After');
    const other = fixture.window();
    await other.source.loadTurns(session, 'newest');
    const parts = [
      { text: 'First' },
      { kind: 'tool' },
      { kind: 'notice', text: 'During' },
      { text: 'Answer' },
      { kind: 'notice', text: 'After' },
    ];
    for (const each of [window, other]) {
      expect(each.turns(session)).toMatchObject([{ outcome: 'done', parts }]);
      expect(each.row(session)).toMatchObject({ state: 'done', choice });
    }
    await other.source.dispose();

    await source.send(session, script({ text: 'Next' }));
    await window.ending(session);
    expect(fixture.model.requests.slice(length).map(({ reminders }) => reminders.join())).toEqual([
      expect.stringContaining('After'),
    ]);
    expect(window.turns(session)).toMatchObject([{ parts }, { parts: [{ text: 'Next' }] }]);
    expect(window.states(session)).toEqual(['idle', 'working', 'done', 'working', 'done']);
  });

  describe('a request', () => {
    test('names the whole command, which runs only once allowed', async () => {
      const command = 'cd . && echo "a b" > ran.txt';
      const session = await window.start(folder, [call.shell(command)]);
      const request = await window.request(session);
      expect(request).toMatchObject({
        kind: 'permission',
        subjects: [{ verb: 'run', target: command }],
        takesReason: true,
      });
      expect(request.doubt).toBeUndefined();
      expect([window.row(session).state, existsSync(join(folder, 'ran.txt'))]).toEqual(['working', false]);

      expect(await source.reply(request, { kind: 'allow' })).toBe('accepted');
      expect(window.store.requests).toEqual([]);
      expect(await window.ending(session)).toBe('done');
      expect(readFileSync(join(folder, 'ran.txt'), 'utf8')).toBe('a b\n');
      expect(await source.reply(request, { kind: 'deny' })).toBe('already-answered');
    });

    test('shows the file and patch of an edit, and a denial stops the turn', async () => {
      const session = await window.start(folder, [call.write(join(folder, 'new.txt'), 'fresh\n')], {
        access: 'ask',
      });
      const request = await window.request(session);
      expect(request.subjects).toEqual([
        {
          verb: 'edit',
          target: join(folder, 'new.txt'),
          patch: expect.stringContaining('+fresh'),
          edits: [expect.objectContaining({ kind: 'update' })],
        },
      ]);
      await source.reply(request, { kind: 'deny' });
      expect(await window.ending(session)).toBe('stopped');
      expect(existsSync(join(folder, 'new.txt'))).toBe(false);
    });

    test('passes the reason for a denial to the model, which goes on', async () => {
      const session = await window.start(folder, [call.shell('echo no')]);
      await source.reply(await window.request(session), { kind: 'deny', reason: 'Use the linter' });
      expect(await window.ending(session)).toBe('done');
      expect(fixture.model.requests.at(-1).results.join()).toContain('Use the linter');
    });

    test('takes chosen and typed answers to several questions', async () => {
      const session = await window.start(folder, [
        call.question(COLOUR, { ...COLOUR, question: 'Which else?', multiple: true }),
      ]);
      const request = await window.request(session);
      expect(request.questions).toEqual([
        { header: 'Colour', text: 'Which colour?', options: COLOUR.options, multiple: false },
        { header: 'Colour', text: 'Which else?', options: COLOUR.options, multiple: true },
      ]);
      await source.reply(request, { kind: 'answer', answers: [['Mauve'], ['Red', 'Blue']] });
      expect(await window.ending(session)).toBe('done');
      expect(fixture.model.requests.at(-1).results.join()).toMatch(/Mauve.*Red, Blue/);
    });

    test('stops the turn when a question is rejected', async () => {
      const session = await window.start(folder, [call.question(COLOUR)]);
      await source.reply(await window.request(session), { kind: 'deny' });
      expect(await window.ending(session)).toBe('stopped');
    });

    test('outlasts a prompt that is queued behind it', async () => {
      const session = await window.start(folder, [call.shell('echo first')]);
      const request = await window.request(session);
      await source.send(session, script({ text: 'Queued' }));
      if (generation === 1) await expect.poll(() => window.turns(session)).toHaveLength(2);
      await source.loadTurns(session, 'newest');
      expect(await source.reply(request, { kind: 'allow' })).toBe('accepted');
      expect([await window.ending(session), window.text(session)]).toEqual(['done', 'Queued']);
    });

    test('goes with its turn, here and on the server', async () => {
      const session = await window.start(folder, [
        { tools: [call.shell('echo ghost'), call.question(COLOUR)] },
      ]);
      await expect.poll(() => window.store.requests).toHaveLength(2);
      await source.stop(session);
      await window.ending(session);
      expect(window.store.requests).toEqual([]);
      const address = await fixture.address(window);
      const path =
        generation === 1 ? '/permission?directory=' : '/api/permission/request?location[directory]=';
      await expect
        .poll(async () => JSON.stringify(await callServer(address, 'GET', path + folder)))
        .not.toContain('ghost');
    });

    test('of a subagent’s subagent surfaces under the root', async () => {
      const inner = script(call.shell('echo two'));
      const outer = script(call.shell('echo one'), call.subagent(inner, 'nester'));
      const session = await window.start(folder, [call.subagent(outer, 'nester')], { access: 'opencode' });
      const depths = [];
      const listening = window.store.onRequests(() =>
        depths.push(...window.store.requests.map(({ sessionId }) => window.store.lineage(sessionId).length)),
      );
      const requests = await window.answerAll(session, { kind: 'allow' });
      listening.dispose();

      expect(requests.map(({ subjects }) => subjects[0].target)).toEqual(['echo one', 'echo two']);
      expect(depths).toEqual([2, 3]);
      expect(window.calls(session)[0].subagentId).toBe(requests[0].sessionId);
      expect(window.store.session(requests[0].sessionId)).toMatchObject({ taskId: undefined, can: [] });
    });
  });

  describe('another window', () => {
    test('sees a request, and an answer in either clears it in both', async () => {
      const session = await window.start(folder, [call.shell('echo both')]);
      const request = await window.request(session);
      const other = fixture.window();
      other.source.watch([folder]);
      expect(await other.request(session)).toEqual(request);

      await other.source.reply(request, { kind: 'allow' });
      expect(await source.reply(request, { kind: 'deny' })).toBe('already-answered');
      expect([await window.ending(session), await other.ending(session)]).toEqual(['done', 'done']);
      expect([...window.store.requests, ...other.store.requests]).toEqual([]);
      await other.source.dispose();
    });

    test('lists tasks with their true outcomes', async () => {
      const ended = window.store.sessions.filter(
        ({ taskId, folder: its }) => taskId === 'task:test' && its === folder,
      );
      expect(ended.map(({ state }) => state)).toEqual(expect.arrayContaining(['done', 'stopped']));
      const other = fixture.window();
      other.source.watch([folder]);
      const brief = (rows) => rows.map((row) => `${row?.id} ${row?.taskId} ${row?.state}`);
      await expect.poll(() => brief(ended.map(other.row))).toEqual(brief(ended));
      expect(ended.flatMap(other.states)).not.toContain('working');
      await other.source.dispose();
    });

    test('follows a rename and a deletion', async () => {
      const other = fixture.window();
      await other.source.prepare(folder);
      const session = await window.start(folder, [call.shell('echo doomed')]);
      await source.rename(session, 'Renamed');
      expect(window.row(session).title).toBe('Renamed');
      await expect.poll(() => other.row(session)?.title).toBe('Renamed');
      await other.request(session);
      await source.remove(session);
      expect(window.row(session)).toBeUndefined();
      await expect.poll(() => [other.row(session), other.store.requests]).toEqual([undefined, []]);
      await other.source.dispose();
    });

    test('pages through sessions and through whole turns', async () => {
      const many = fixture.sandbox.folder('many', { 'a.txt': 'one' });
      const draft = { folder: many, title: 'One of many', access: 'read', kind: 'conversation' };
      await Promise.all(Array.from({ length: 59 }, () => source.create(draft)));
      const session = await source.create(draft);
      for (const turn of [1, 2, 3]) {
        const reads = Array.from({ length: 14 }, (_, step) =>
          call.read(join(many, step % 2 ? 'a.txt' : '.')),
        );
        await source.send(session, script(...reads, { text: `Turn ${turn}` }));
        await window.ending(session);
      }

      const other = fixture.window();
      await other.source.prepare(many);
      expect([other.store.sessions.length, other.store.hasOlderSessions(many)]).toEqual([50, true]);
      await other.source.loadOlderSessions(many);
      expect([other.store.sessions.length, other.store.hasOlderSessions(many)]).toEqual([60, false]);

      await other.source.loadTurns(session, 'newest');
      expect([other.turns(session).length, other.store.transcript(session.id).hasOlder]).toEqual([2, true]);
      await other.source.loadTurns(session, 'older');
      expect(other.turns(session)).toEqual(window.turns(session));
      expect(other.store.transcript(session.id).hasOlder).toBe(false);
      await other.source.dispose();
    });
  });

  describe('a folder', () => {
    test.each(['a b & ü 日本 #1+', '100% sure', ...(generation === 2 ? ['a%20b'] : [])])(
      'may be named “%s” and reached by a link',
      async (name) => {
        const real = fixture.sandbox.folder(name);
        const link = `${real}-link`;
        symlinkSync(real, link);
        const session = await window.start(`${link}/`, [call.write('here.txt')]);
        expect([await window.ending(session), session.folder]).toEqual(['done', real]);
        expect(existsSync(join(real, 'here.txt'))).toBe(true);
      },
    );

    test.runIf(generation === 1)('is refused by name if 1.x would take it for another', async () => {
      await expect(source.prepare(fixture.sandbox.folder('a%20b'))).rejects.toThrow(/cannot work in .*a%20b/);
    });

    test('is named when it is missing', async () => {
      const doomed = fixture.sandbox.folder('doomed');
      const session = await window.start(doomed, [{ text: 'Here' }]);
      await window.ending(session);
      rmSync(doomed, { recursive: true });
      await expect(source.send(session, 'Again')).rejects.toThrow(`The folder ${doomed} does not exist.`);
      await expect(source.prepare(doomed)).rejects.toThrow(`The folder ${doomed} does not exist.`);
    });

    test('without a model says so', async () => {
      const bare = fixture.sandbox.folder('no-model', {
        'opencode.json': JSON.stringify(
          generation === 1
            ? { disabled_providers: ['local'] }
            : {
                providers: { local: { models: { scripted: { disabled: true }, other: { disabled: true } } } },
              },
        ),
      });
      await expect(source.prepare(bare)).rejects.toMatchObject({ remedies: ['connect-model'] });
      rmSync(join(bare, 'opencode.json'));
      await expect.poll(() => source.prepare(bare)).toBeUndefined();
    });
  });

  test('the server is on loopback, wants its password, and no secret gets out', async () => {
    const session = await window.start(folder, [call.shell('env')], { access: 'opencode' });
    await window.ending(session);
    const { serverUrl, password } = await fixture.address(window);
    expect(serverUrl).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect((await fetch(`${serverUrl}${generation === 1 ? '' : '/api'}/session`)).status).toBe(401);

    const [{ output }] = window.calls(session);
    expect(output).toContain(`HOME=${fixture.sandbox.home}`);
    const shown = JSON.stringify([
      output,
      fixture.model.requests.at(-1).results,
      window.host.logged,
      window.store.sessions,
      await source.diagnose(),
      fixture.processes(),
    ]);
    for (const secret of [password, 'sk-scripted-secret', 'ELECTRON_RUN_AS_NODE'])
      expect(shown).not.toContain(secret);
    expect(window.host.reported).toEqual([]);
  });
});
