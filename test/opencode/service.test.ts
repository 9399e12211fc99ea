import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { kill } from '../rig/processes.ts';
import { OPENCODE } from '../rig/sandbox.ts';
import { script } from '../rig/script.ts';
import { typeInTerminal } from '../rig/terminal.ts';
import { createOpenCodeFixture } from './fixture.ts';

let fixture;
let folder;

beforeAll(async () => {
  fixture = await createOpenCodeFixture(2, { permission: { bash: 'ask' } });
  folder = fixture.sandbox.folder('project');
});
afterAll(() => fixture.end());

test('a session typed into the terminal appears, and is approved, denied and stopped from the editor', async () => {
  const window = fixture.window({ path: '/nowhere' });
  window.source.watch([fixture.sandbox.folder('another-project')]);

  const steps = script(fixture.call.shell('touch typed.txt'), { text: 'Zanzibar' });
  const shown = await typeInTerminal(fixture.sandbox, folder, steps);

  await expect.poll(() => window.store.sessions).toMatchObject([{ folder, state: 'working' }]);
  const [session] = window.store.sessions;
  const request = await window.request(session);
  expect(request.subjects).toMatchObject([{ verb: 'run', target: 'touch typed.txt' }]);

  // A window that opens only now finds the request too, although the folder is not its own.
  const late = fixture.window({ path: '/nowhere' });
  late.source.watch([]);
  expect(await late.request(session)).toEqual(request);

  await window.source.reply(request, { kind: 'allow' });
  expect(await window.ending(session)).toBe('done');
  expect(existsSync(join(folder, 'typed.txt'))).toBe(true);
  await expect.poll(shown).toContain('Zanzibar');

  // However its request is turned down, the terminal returns to its message box and the turn is Stopped.
  const refusals = [
    (next) => window.source.reply(next, { kind: 'deny' }),
    () => window.source.stop(session),
    () => shown.press('\x1b'),
  ];
  for (const refuse of refusals) {
    await shown.submit(script(fixture.call.shell('touch refused.txt'), { text: 'Never' }));
    const next = await window.request(session);
    await expect.poll(shown).toContain('Allow once');
    const { length } = fixture.model.requests;
    await refuse(next);
    await expect.poll(shown).not.toContain('Allow once');
    expect([await window.ending(session), fixture.model.requests.length]).toEqual(['stopped', length]);
  }
  const later = fixture.window();
  await later.source.loadTurns(session, 'newest');
  expect(later.turns(session).map(({ outcome }) => outcome)).toEqual([
    'done',
    'stopped',
    'stopped',
    'stopped',
  ]);
  kill(fixture.processes(/opencode\.exe$/));
  await fixture.closeWindows();
});

test('a service that is slow to answer is waited for, not replaced', async () => {
  await fixture.window().source.prepare(folder);
  await fixture.closeWindows();
  const [service] = fixture.servers();
  kill([service], 'SIGSTOP');
  const preparing = fixture.window().source.prepare(folder);
  await expect.poll(fixture.servers).toHaveLength(2);
  kill([service], 'SIGCONT');
  await preparing;
  await expect.poll(fixture.servers).toEqual([service]);
});

test('a service that the user stops stays stopped until it is needed', async () => {
  await fixture.closeWindows();
  const window = fixture.window();
  const session = await window.start(folder, [{ text: 'Busy', hang: true }]);
  await expect.poll(() => window.text(session)).toBe('Busy');
  execFileSync(OPENCODE[2], ['service', 'stop'], { env: fixture.sandbox.env });
  expect(await window.ending(session)).toBe('interrupted');
  expect(window.host.logged.at(-1)).toBe('OpenCode is gone.');

  expect(await window.ending(await window.start(folder, [{ text: 'Back' }]))).toBe('done');
});
