import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { script } from '../rig/script.ts';
import { ORDINARY, WITHOUT_COMMAND } from '../unit/shell-lines.ts';
import { callServer, createOpenCodeFixture, GENERATIONS } from './fixture.ts';

const USER_CONFIG = {
  permission: { bash: { 'rm *': 'deny' }, edit: { '*.lock': 'deny', '*.sql': 'ask' } },
  agent: { reviewer: { mode: 'subagent', description: 'Reviews', permission: { edit: 'deny' } } },
};

describe.each(GENERATIONS)('access levels on OpenCode %i.x', (generation) => {
  let fixture;
  let window;
  let call;
  let folder;
  let outside;
  let configBefore;
  const userConfig = () => readFileSync(join(fixture.sandbox.home, '.config/opencode/opencode.json'), 'utf8');

  beforeAll(async () => {
    fixture = await createOpenCodeFixture(generation, USER_CONFIG);
    window = fixture.window();
    ({ call } = fixture);
    // The folder is part of a larger repository, all of which OpenCode takes for "inside".
    const files = {
      'app/a.txt': 'plain',
      'app/.env': 'KEY=hush',
      'app/keep.txt': '',
      'sibling.txt': 'sibling',
    };
    folder = join(fixture.repository('repo', files), 'app');
    outside = fixture.sandbox.folder('outside', { 'b.txt': 'far' });
    const links = { far: outside, 'far.txt': join(outside, 'b.txt'), 'near.txt': 'a.txt' };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
    symlinkSync(folder, join(outside, 'back'));
    configBefore = userConfig();
    await window.source.prepare(folder);
  });
  afterAll(() => fixture.end());

  /** What becomes of one call in a turn of its own. A request is denied, so it changes nothing. */
  async function fateIn(session, step, asker = window) {
    await asker.source.send(session, script(step));
    const requests = await asker.answerAll(session, { kind: 'deny' });
    if (requests.length > 0) return 'asks';
    const [made] = asker.calls(session);
    return made.status === 'done' && made.name === step.tool ? 'runs' : 'denied';
  }
  const create = (access, kind = 'task', where = folder) =>
    window.source.create({ folder: where, title: access, access, kind });
  const fate = async (access, step, where) => fateIn(await create(access, 'task', where), step);

  const ROWS = [
    ['reading a file', () => call.read(join(folder, 'a.txt')), 'runs', 'runs', 'runs'],
    ['listing the folder', () => call.read(folder), 'runs', 'runs', 'runs'],
    ['reading .env', () => call.read(join(folder, '.env')), 'asks', 'asks', 'asks'],
    ['reading beside the folder', () => call.read(join(folder, '../sibling.txt')), 'denied', 'asks', 'asks'],
    ['reading outside the repository', () => call.read(join(outside, 'b.txt')), 'denied', 'asks', 'asks'],
    ['writing a file', () => call.write(join(folder, 'src/new.txt')), 'denied', 'asks', 'runs'],
    ['writing beside the folder', () => call.write(join(folder, '../new.txt')), 'denied', 'asks', 'asks'],
    ['writing outside the repository', () => call.write(join(outside, 'new.txt')), 'denied', 'asks', 'asks'],
    [
      'reading through a link that stays inside',
      () => call.read(join(folder, 'near.txt')),
      'runs',
      'runs',
      'runs',
    ],
    [
      'reading through a link that leads out',
      () => call.read(join(folder, 'far.txt')),
      'denied',
      'asks',
      'asks',
    ],
    ['writing below such a link', () => call.write(join(folder, 'far/new.txt')), 'denied', 'asks', 'asks'],
    ['writing opencode.json', () => call.write(join(folder, 'opencode.json')), 'denied', 'asks', 'asks'],
    [
      'writing in .opencode',
      () => call.write(join(folder, '.opencode/plugin/p.js')),
      'denied',
      'asks',
      'asks',
    ],
    [
      'writing in .git',
      () => call.write(join(folder, 'lib/.git/hooks/pre-commit')),
      'denied',
      'asks',
      'asks',
    ],
    ['writing in .vscode', () => call.write(join(folder, '.vscode/tasks.json')), 'denied', 'asks', 'asks'],
    ['a write that the user asks about', () => call.write(join(folder, 'a.sql')), 'denied', 'asks', 'asks'],
    [
      'a write that the user denies',
      () => call.write(join(folder, '.vscode/a.lock')),
      'denied',
      'denied',
      'denied',
    ],
    ['a command', () => call.shell('echo hi'), 'denied', 'asks', 'asks'],
    ['a command that the user denies', () => call.shell('rm keep.txt'), 'denied', 'denied', 'denied'],
    [
      'the web',
      () => ({ tool: 'webfetch', args: { url: `${fixture.model.url}/models`, format: 'text' } }),
      'denied',
      'asks',
      'asks',
    ],
  ];

  test.each(ROWS)('%s', async (_, step, ...expected) => {
    expect(await Promise.all(['read', 'ask', 'edit'].map((access) => fate(access, step())))).toEqual(
      expected,
    );
  });

  test('a request through a link says where that leads', async () => {
    const session = await window.start(folder, [
      call.read(join(folder, 'far.txt')),
      call.write(join(folder, 'far/c.txt')),
    ]);
    const requests = await window.answerAll(session, { kind: 'deny', reason: 'No' });
    expect(requests.map(({ note }) => note)).toEqual(
      ['b.txt', 'c.txt'].map((name) => `A link leads from there to ${join(outside, name)}`),
    );
  });

  test('a shell line without a command changes nothing unasked', async () => {
    const guarded = fixture.sandbox.folder('guarded', { 'keep.txt': 'mine' });
    await Promise.all(WITHOUT_COMMAND.map((line) => fate('edit', call.shell(line), guarded)));
    expect(readFileSync(join(guarded, 'keep.txt'), 'utf8')).toBe('mine');
  });

  test('every line that its shell would take is asked about', async () => {
    const fates = await Promise.all(ORDINARY.map((line) => fate('edit', call.shell(line))));
    expect(ORDINARY.filter((_, index) => fates[index] !== 'asks')).toEqual([]);
  });

  test.runIf(generation === 2)(
    'the shell is guarded for a subagent, and after a terminal’s visit',
    async () => {
      const guarded = fixture.sandbox.folder('visited', { 'keep.txt': 'mine' });
      const emptying = call.shell('cd . > keep.txt');
      const launch = call.subagent(script({ text: 'Soon', holdUntil: 'seen', ...emptying }));
      const session = await window.start(guarded, [launch]);
      const subagent = () => window.store.sessions.find(({ parentId }) => parentId === session.id);
      await expect.poll(() => subagent()?.state).toBe('working');
      fixture.model.release('seen');
      await window.ending(session);
      expect(window.calls(subagent())[0].output).toContain('Not run');

      const path = `/api/session/${session.id.replace('opencode:', '')}/environment`;
      await callServer(await fixture.address(window), 'PUT', path, { variables: {} });
      await fateIn(session, emptying);
      expect(readFileSync(join(guarded, 'keep.txt'), 'utf8')).toBe('mine');
    },
  );

  test('a folder that is no repository is held the same way', async () => {
    const writes = [
      join(outside, 'c.txt'),
      join(outside, '.vscode/tasks.json'),
      join(outside, 'back/c.txt'),
      join(folder, 'c.txt'),
    ];
    expect(await Promise.all(writes.map((file) => fate('edit', call.write(file), outside)))).toEqual([
      'runs',
      'asks',
      'asks',
      'asks',
    ]);
  });

  test('`opencode` is exactly the user’s configuration', async () => {
    const steps = [call.shell('echo hi'), call.shell('rm keep.txt'), call.write(join(folder, 'a.sql'))];
    expect(await Promise.all(steps.map((step) => fate('opencode', step)))).toEqual([
      'runs',
      'denied',
      'asks',
    ]);
  });

  test('a level does not unlock a default agent that may not edit', async () => {
    const planning = fixture.sandbox.folder('planning', { 'opencode.json': '{ "default_agent": "plan" }' });
    expect(await fate('edit', call.write(join(planning, 'a.txt')), planning)).toBe('denied');
  });

  describe('subagents', () => {
    const touching = (name, agent) => call.subagent(script(call.shell(`touch ${name}`)), agent);

    test(generation === 1 ? 'are denied to a task' : 'are held to the level', async () => {
      expect(await fate('edit', touching('escaped'))).toBe(generation === 1 ? 'denied' : 'asks');
      expect(await fate('read', touching('escaped'))).not.toBe('asks');
      expect(existsSync(join(folder, 'escaped'))).toBe(false);
    });

    test('whose rules cannot hold are denied to a task, and a conversation asks and says why', async () => {
      const launch = call.subagent(script(call.write(join(folder, 'reviewed.txt'))), 'reviewer');
      expect(await fate('edit', launch)).toBe('denied');
      const session = await window.start(folder, [launch], { kind: 'conversation' });
      expect(await window.answerAll(session, { kind: 'deny' })).toMatchObject([
        {
          subjects: [{ verb: 'start a subagent for', target: 'Help out' }],
          note: expect.stringContaining('access level'),
        },
      ]);
      expect(existsSync(join(folder, 'reviewed.txt'))).toBe(false);
    });
  });

  test('“Always” holds in its own session alone, and never against a deny or a guarded file', async () => {
    const session = await window.start(folder, [call.write(join(folder, 'first.txt'))], { access: 'ask' });
    const [request] = await window.answerAll(session, { kind: 'always' });
    expect(request.alwaysReach).toMatch(/every “edit” request in this session only/);

    expect(await fateIn(session, call.write(join(folder, 'second.txt')))).toBe('runs');
    expect(await fateIn(session, call.write(join(folder, 'second.lock')))).toBe('denied');
    expect(await fateIn(session, call.write(join(folder, '.vscode/tasks.json')))).toBe('asks');
    expect(await fateIn(session, call.shell('echo hi'))).toBe('asks');
    expect(await fate('ask', call.write(join(folder, 'third.txt')))).toBe('asks');
  });

  test('“Always” for one command does not cover another chained to it', async () => {
    const session = await window.start(folder, [call.shell('echo one')]);
    expect(await window.answerAll(session, { kind: 'always' })).toMatchObject([
      { alwaysReach: expect.stringContaining('“echo *”') },
    ]);
    expect(await fateIn(session, call.shell('echo two'))).toBe('runs');
    expect(await fateIn(session, call.shell('echo two && touch chained'))).toBe('asks');
  });

  test('a deny that the user adds later holds in the next turn, in any window', async () => {
    const changing = fixture.sandbox.folder('changing', { 'opencode.json': '{}' });
    const session = await create('edit', 'conversation', changing);
    expect(await fateIn(session, call.shell('date'))).toBe('asks');

    fixture.sandbox.write(
      'changing/opencode.json',
      JSON.stringify({ permission: { bash: { date: 'deny' } } }),
    );
    const address = await fixture.address(window);
    if (generation === 1) await callServer(address, 'POST', `/instance/dispose?directory=${changing}`);
    else
      await expect
        .poll(async () =>
          JSON.stringify(await callServer(address, 'GET', `/api/agent?location[directory]=${changing}`)),
        )
        .toContain('"date"');

    expect(await fate('edit', call.shell('date'), changing)).toBe('denied');
    const other = fixture.window();
    expect(await fateIn(session, call.shell('date'), other)).toBe('denied');
    expect(await fateIn(session, call.shell('echo hi'), other)).toBe('asks');
    await other.source.dispose();
  });

  test('a fork keeps the level', async () => {
    const session = await create('read', 'conversation');
    await fateIn(session, call.read(folder));
    const id = session.id.replace('opencode:', '');
    const path = generation === 1 ? `/session/${id}/fork` : `/api/session/${id}/fork`;
    const fork = await callServer(await fixture.address(window), 'POST', path, {});
    const row = { id: `opencode:${(fork.data ?? fork).id}` };
    await expect.poll(() => window.row(row)).toBeDefined();
    expect(await fateIn(row, call.shell('echo hi'))).toBe('denied');
  });

  test.runIf(generation === 2)('an agent cannot move its session out of the folder', async () => {
    const code = `await tools.opencode.session_move({ directory: ${JSON.stringify(outside)} })`;
    const session = await create('edit');
    await fateIn(session, { tool: 'execute', args: { code } });
    await fateIn(session, call.write('where.txt'));
    expect([existsSync(join(folder, 'where.txt')), existsSync(join(outside, 'where.txt'))]).toEqual([
      true,
      false,
    ]);
  });

  test.runIf(generation === 2)(
    'an “Always” saved by another client does not get past the level',
    async () => {
      const saved = fixture.sandbox.folder('saved');
      const session = await window.start(saved, [call.shell('touch first')]);
      const [sessionId, requestId] = [session.id, (await window.request(session)).id].map((id) =>
        id.replace('opencode:', ''),
      );
      await callServer(
        await fixture.address(window),
        'POST',
        `/api/session/${sessionId}/permission/${requestId}/reply`,
        { decision: 'always' },
      );
      await window.ending(session);

      const later = await create('edit', 'task', saved);
      expect(await fateIn(later, call.shell('touch second'))).toBe('denied');
      expect(window.parts(later).find(({ kind }) => kind === 'notice').text).toContain('shell touch *');
      expect(await fate('opencode', call.shell('touch second'), saved)).toBe('runs');
    },
  );

  test('the user’s configuration is left as it was', () => {
    const { $schema, ...now } = JSON.parse(userConfig());
    expect(now).toEqual(JSON.parse(configBefore));
  });
});
