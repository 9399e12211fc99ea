import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { cliOn, cliScript } from '../rig/cli.ts';
import { startHrack } from '../rig/hrack/index.ts';
import { script } from '../rig/script.ts';
import { useMachine } from './fixture.ts';

const question = (text, labels, multiple = false) => ({
  header: text,
  text,
  multiple,
  options: labels.map((label) => ({ label })),
});

async function useCli(prepare = () => {}) {
  const machine = useMachine();
  await prepare(machine);
  return { ...machine, ...cliOn(machine.sandbox, machine.folder), window: await machine.window() };
}

it('runs a task from standard input, prints the answer exactly, and shows, diffs and undoes it', async () => {
  const { run, json, agent, server, folder, read, editAndFinish } = await useCli();
  const running = run(['run', '-'], { input: '\ufeffFix 它' });
  await editAndFinish('Fix 它');
  const { stdout, stderr, exitCode } = await running;
  expect([stdout, exitCode, server.prompts]).toEqual(['From Fix 它', 0, ['Fix 它']]);
  expect(stderr).toContain('Done (1 file +1 −1)');

  const [{ id, ...listed }] = await json('list');
  expect(listed).toEqual({ title: 'Fix 它', state: 'done', folder });
  const runs = [{ id: `${id}/1`, model: null, state: 'done', workdir: folder }];
  expect(await json('show', id.slice(-6))).toEqual({
    id,
    title: 'Fix 它',
    state: 'done',
    answer: 'From Fix 它',
    reason: null,
    runs,
  });
  const { stdout: patch } = await run(['diff', runs[0].id]);
  expect([(await run(['undo', id])).exitCode, read('a.txt'), (await run(['undo', id])).exitCode]).toEqual([
    0,
    'one\ntwo\n',
    1,
  ]);
  await execa('git', ['apply'], { cwd: folder, input: `${patch}\n` });
  expect(read('a.txt')).toBe('one\n2\n');

  await run(['send', id, 'Once', 'more']);
  (await agent('Fix 它')).finish('\x1b[2JNo', { outcome: 'failed', reason: 'Bad\x1b[2J' });
  expect(await run(['wait', id])).toMatchObject({
    exitCode: 1,
    stdout: '\x1b[2JNo',
    stderr: expect.stringContaining('Failed (1 file'),
  });
  expect((await run(['wait', id])).stderr).toContain('Bad‹U+001B›[2J');
});

it('leaves requests for any client, answers each kind, and waits through a new engine', async () => {
  const { run, json, agent, server, window, replace, start } = await useCli();
  const running = run(['run', '--json', 'Ask']);
  const asking = await agent('Ask');
  const command = `echo ${'long '.repeat(200)}\nrm x`;
  const ids = [
    asking.ask(command),
    asking.wonder(question('Which?', ['Red', 'Blue'], true), question('Name?', [])),
  ];
  await expect.poll(() => window.store.requests).toHaveLength(2);
  expect(await json('requests')).toMatchObject([
    { id: ids[0], summary: `“Ask” wants to run: ${command}` },
    { id: ids[1] },
  ]);
  expect((await json('list'))[0].state).toBe('needs-you');
  expect((await run(['answer', ids[1], 'red'])).stderr).toContain('Each of its 2 questions');
  expect((await run(['allow', ids[1]])).stderr).toContain('This is a question');
  await run(['answer', ids[1], '1, BLUE', 'my own']);
  await run(['deny', ids[0], 'Not', 'that']);
  expect(await run(['allow', ids[0]])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('No request'),
  });
  expect(server.answers).toEqual(['[["Red","Blue"],["my own"]]', 'deny']);

  // The command is held still, or it would start a real engine in place of this one.
  running.nodeChildProcess.kill('SIGSTOP');
  await replace();
  await start();
  running.nodeChildProcess.kill('SIGCONT');
  asking.finish();
  const { stdout, stderr } = await running;
  expect(JSON.parse(stdout)).toMatchObject({ state: 'done', answer: 'From Ask' });
  expect(stderr).toContain(`patchbay allow|deny ${ids[0]}`);
});

it('stops its task on Ctrl+C, and leaves one that it only waits for', async () => {
  const { run, agent, window } = await useCli();
  const running = run(['run', 'Mine']);
  const { stdout: id } = await run(['run', '--detach', 'Theirs']);
  const waiting = run(['wait', id]);
  await Promise.all([agent('Mine'), once(waiting.stderr, 'data')]);
  for (const command of [running, waiting]) command.nodeChildProcess.kill('SIGINT');
  expect([(await running).exitCode, (await waiting).signal]).toEqual([1, 'SIGINT']);
  await expect
    .poll(() => [window.inState('stopped'), window.inState('working')])
    .toEqual([['Mine'], ['Theirs']]);
  expect([(await run(['stop', id])).exitCode, (await run(['wait', id])).exitCode]).toEqual([0, 1]);
});

it('asks at a terminal, and takes nothing that was typed before it asked', async () => {
  const { sandbox, folder, agent, server, window } = await useCli();
  const python = 'import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) >> 8)';
  const terminal = spawn('python3', ['-c', python, process.execPath, cliScript(), 'run', 'Ask'], {
    cwd: folder,
    env: sandbox.env,
  });
  onTestFinished(() => terminal.kill());
  let screen = '';
  terminal.stdout.on('data', (chunk) => (screen += chunk));
  async function type(after, keys) {
    await expect.poll(() => screen).toContain(after);
    screen = '';
    terminal.stdin.write(keys);
  }
  await type('Working', 'y\r');
  const asking = await agent('Ask');
  asking.ask('rm -rf x');
  await type('Allow? ', 'r\r');
  await type('Reason: ', 'no\r');
  asking.wonder(question('Which?', ['Red', 'Blue']));
  await type('or your own answer: ', '2\r');
  const elsewhere = asking.ask('ls');
  await type('Allow? ', '');
  await window.reply(elsewhere);
  await type('It no longer waits', '');
  asking.ask('last');
  await type('Allow? ', '\x03');
  expect([(await once(terminal, 'exit'))[0], server.answers]).toEqual([1, ['deny', '[["Blue"]]', 'allow']]);
  await expect.poll(() => window.inState('stopped')).toEqual(['Ask']);
});

it('lists and answers a tab of HRack', async () => {
  const { run, json } = await useCli(async ({ sandbox, folder }) => {
    const hrack = await startHrack(sandbox);
    onTestFinished(hrack.stop);
    hrack.openTab({ folder, name: 'Tab' });
  });
  const [{ id }] = await json('list');
  await run(['send', id, script({ tool: 'bash', args: { command: 'echo hi' } }, { text: 'Ran' })]);
  await expect.poll(() => json('requests')).toMatchObject([{ summary: '“Tab” wants to run: echo hi' }]);
  await run(['allow', (await json('requests'))[0].id]);
  expect(await json('wait', id)).toMatchObject({ state: 'done', answer: 'Ran', runs: [] });
});

it('tells wrong usage from a refusal, names the cause, and keeps piped text', async () => {
  const { run, server } = await useCli();
  const cases = [
    [['--help'], 0, ''],
    [['nonsense'], 2, 'unknown command'],
    [['run', ' '], 2, 'The text is empty'],
    [['run', '--access', 'all', 'x'], 2, 'read, ask, edit, opencode'],
    [['run', '--model', 'a/b', '--model', 'c/d', 'x'], 2, 'one model'],
    [['run', '--folder', 'nowhere', 'x'], 1, 'nowhere does not exist'],
    [['run', '--profile', 'none', 'x'], 1, 'no profile “none”'],
    [['show', 'task:none'], 1, 'no task or session'],
  ];
  for (const [args, exitCode, cause] of cases)
    expect(await run(args)).toMatchObject({ exitCode, stderr: expect.stringContaining(cause) });
  expect((await run(['run', '-'], { input: 'x'.repeat(5 * 2 ** 20) })).stderr).toContain('limit of 4 MB');
  const [file] = /(?<=kept in ).*/.exec(
    (await run(['run', '--model', 'no/such', '-'], { input: 'Only here' })).stderr,
  );
  expect([readFileSync(file, 'utf8'), server.prompts]).toEqual(['Only here', []]);
  rmSync(dirname(file), { recursive: true });
});
