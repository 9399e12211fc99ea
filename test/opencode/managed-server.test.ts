import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { cliOn } from '../rig/cli.ts';
import { occupy } from '../rig/ports.ts';
import { kill } from '../rig/processes.ts';
import { OPENCODE } from '../rig/sandbox.ts';
import { script } from '../rig/script.ts';
import { createOpenCodeFixture } from './fixture.ts';

let fixture;
let folder;

beforeEach(async () => {
  fixture = await createOpenCodeFixture(1);
  folder = fixture.sandbox.folder('project');
});
afterEach(() => fixture.end());

const wrapper = (serve) =>
  fixture.sandbox.program('bin/opencode', `[ "$1" = --version ] && echo 1.99.0 && exit\n${serve}`);

test('outlives a killed engine with its turn, then leaves nothing behind', async () => {
  const { sandbox } = fixture;
  sandbox.env.PATCHBAY_LINGER_MS = '500';
  // Not `exec`: the server is the wrapper's child, as under npm's launcher.
  sandbox.programOnPath('opencode', `"${OPENCODE[1]}" "$@"`);
  const { run, json } = cliOn(sandbox, folder);
  const prompt = script(fixture.call.shell('sleep 603 & sleep 604'));
  const { stdout: id } = await run(['run', '--detach', '--access', 'opencode', prompt]);
  await expect.poll(() => fixture.processes(/^sleep 60[34]/), { timeout: 60_000 }).toHaveLength(2);
  const record = join(sandbox.env.PATCHBAY_HOME, 'server.json');
  expect(statSync(record).mode & 0o077).toBe(0);

  const servers = fixture.servers();
  kill(fixture.processes(/engine\.cjs/));
  expect([await json('list'), fixture.servers()]).toMatchObject([[{ state: 'working' }], servers]);

  await run(['stop', id]);
  await expect.poll(() => fixture.processes()).toEqual([]);
  expect(existsSync(record)).toBe(false);
});

test('with its usual port taken, no command outlives a killed server', async () => {
  // 1.x tries this port first.
  onTestFinished(occupy(4096));
  const window = fixture.window();
  const session = await window.start(folder, [fixture.call.shell('sleep 605')], { access: 'opencode' });
  await expect.poll(() => fixture.processes(/^sleep 605/)).toHaveLength(1);
  const before = fixture.processes().map(({ pid }) => pid);
  kill(fixture.servers());
  await expect.poll(() => fixture.processes().filter(({ pid }) => before.includes(pid))).toEqual([]);
  expect(await window.ending(session)).toBe('interrupted');
});

test('a server that cannot start says why', async () => {
  const { source } = fixture.window({ path: wrapper('echo "Bad config at line 3" >&2; exit 1') });
  await expect(source.prepare(folder)).rejects.toThrow(/did not start.*exit code 1.*Bad config at line 3/);
  await expect.poll(() => fixture.processes()).toEqual([]);
});

test('a mistake in configuration is named without its contents, and forgotten once it is mended', async () => {
  const { sandbox } = fixture;
  const unparsable = `{\n"provider": {"x": {"name": "hunter2" "npm": "${'hunter2 '.repeat(1000)}"}}}`;
  const mistakes = [
    ['a/opencode.json', unparsable, 'CommaExpected at line 2, column 38'],
    ['b/opencode.json', '{"provider": {"x": {"options": "hunter2"}}}', 'at provider.x.options'],
    ['c/.opencode/command/x.md', '---\nsubtask: hunter2\n---\nGo', 'subtask'],
  ];
  for (const [file, text] of mistakes) sandbox.write(file, text);
  const { source, host } = fixture.window();
  async function expectNamed(name, file, place) {
    const { message } = await source.prepare(join(sandbox.root, name)).catch((error) => error);
    expect(message).toContain(join(sandbox.root, file));
    expect(message).toContain(place);
    expect(message + host.logged.join()).not.toContain('hunter2');
  }

  // The user's own file keeps the server from starting at all.
  const own = 'home/.config/opencode/opencode.json';
  sandbox.write(own, unparsable);
  await expectNamed('project', own, 'line 2, column 38');
  sandbox.useModel(fixture.model.url);
  for (const [file, , place] of mistakes) await expectNamed(file[0], file, place);

  sandbox.write('a/opencode.json', '{}');
  await source.prepare(join(sandbox.root, 'a'));
});

test('restarts are given up after repeated failures, until the user retries', async () => {
  const settings = { path: OPENCODE[1] };
  const window = fixture.window(settings);
  await window.source.prepare(folder);
  const attempts = join(fixture.sandbox.root, 'attempts');
  settings.path = wrapper(`echo >> "${attempts}"; echo "Disk full" >&2; exit 1`);
  kill(fixture.servers());

  await expect.poll(() => window.host.reported).toHaveLength(1);
  expect(window.host.reported[0].message).toMatch(/stopped restarting.*Disk full/);
  expect(window.host.reported[0].remedies).toContain('retry-connection');
  expect(readFileSync(attempts, 'utf8').length).toBeLessThanOrEqual(3);

  settings.path = OPENCODE[1];
  await window.source.reconnect();
  expect(fixture.servers()).toHaveLength(1);
});
