import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CliTransport } from '../../src/sources/hrack/cli.ts';
import { argumentsFor } from '../../src/sources/hrack/cli-arguments.ts';
import { Client } from '../../src/sources/hrack/client.ts';
import { selectTransport } from '../../src/sources/hrack/select-transport.ts';
import { TIMINGS } from '../../src/sources/hrack/timings.ts';
import { useHrack, useSandbox, useWindow } from './fixture.ts';
import { linesOf } from './recordings.ts';

function useStub(body) {
  const { sandbox } = useSandbox();
  const path = sandbox.program('stub', `echo >> "$0.runs"\n${body}`);
  const client = new Client(new CliTransport(path, { platform: 'linux', user: '', env: sandbox.env }));
  return { sandbox, path, client, runs: () => readFileSync(`${path}.runs`, 'utf8').length };
}

test('arguments are those of the recorded run that Windows needs', () => {
  const { argv } = linesOf('cli-runs').find(({ note }) => note.includes('Windows'));
  const [, , , sessionId, requestId, , json] = argv;
  expect(argumentsFor('HRack.exe', 'session.answer', { sessionId, requestId, json })).toEqual(argv);
});

test.each([
  ['hrack', '--hrack-cli', 'start of another command'],
  ['hrack', 'a\0b', 'NUL'],
  ['C:\\HRack.exe', 'x'.repeat(33_000), '32,767'],
  ['/mnt/c/HRack.exe', '"'.repeat(17_000), '32,767'],
])('%s is not given text that it would mangle (%#)', (executable, text, reason) => {
  expect(() => argumentsFor(executable, 'session.send', { sessionId: 's', text })).toThrow(reason);
});

test.each([
  ['output cut short', `printf '[{"sessionId": "a'`, 'unreadable', /cut short/],
  [
    'a usage error',
    'echo "Unknown command" >&2; exit 1',
    'bad-executable',
    /exited with 1 \(Unknown command\)/,
  ],
  ['an interruption', 'exit 130', 'lost', /ended before it answered/],
  ['silence', 'exit 0', 'bad-executable', /no output.*0\.3\.4/],
])('%s is never success, and the error does not repeat the message', async (_, body, code, message) => {
  const sending = useStub(body).client.call('session.send', { sessionId: 's', text: 'private words' });
  const error = await sending.catch((error) => error);
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  expect(error.message).not.toContain('private words');
});

test('a watch that is interrupted within a line just ends', async () => {
  const { client } = useStub(`printf '{"v":1,"ty'; exit 130`);
  expect(await Array.fromAsync(await client.watch('s', new AbortController().signal))).toEqual([]);
});

/** Runs the window's clock on by some seconds, letting each look finish. */
async function secondsPass(seconds) {
  for (let passed = 0; passed < seconds; passed++) {
    await vi.advanceTimersByTimeAsync(TIMINGS.absent);
    while (vi.getTimerCount() === 0) await new Promise(setImmediate);
  }
}

function useFakeClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
}

test('while HRack is not running its command runs only every 30 s', async () => {
  const { sandbox, path, runs } = useStub('echo "HRack is not running." >&2; exit 2');
  useFakeClock();
  const { source, host } = useWindow(sandbox, { settings: { path }, timings: TIMINGS });
  await source.reconnect();
  await secondsPass(29);
  expect(runs()).toBe(1);
  await secondsPass(1);
  await expect.poll(runs).toBe(2);
  expect(host.reported).toEqual([]);
});

test('a program that is not the CLI is reported once and not run again unasked', async () => {
  const { sandbox, path, runs } = useStub('exit 0');
  useFakeClock();
  const { source, host } = useWindow(sandbox, { settings: { path } });
  await source.reconnect();
  expect([runs(), vi.getTimerCount()]).toEqual([1, 0]);
  expect(host.reported).toMatchObject([{ remedies: ['set-hrack-path'] }]);
});

test.each([
  ['missing/hrack', 'no program is there'],
  ['hrack.cmd', 'cmd.exe'],
])('the path %s is refused with the reason', async (path, reason) => {
  const { sandbox } = useSandbox();
  const { source, host } = useWindow(sandbox, { settings: { path: join(sandbox.root, path) } });
  await source.reconnect();
  expect(host.reported).toMatchObject([
    { message: expect.stringContaining(reason), remedies: ['set-hrack-path', 'diagnose'] },
  ]);
});

test('auto takes the socket, a set path, or from WSL the Windows program; never a command just for being on PATH', async () => {
  const { sandbox } = useSandbox();
  const hrack = await useHrack(sandbox);
  const local = join(sandbox.root, 'mnt/c/Users/Ada L/AppData/Local');
  const onWindows = join(local, 'Programs/HRack/HRack.exe');
  mkdirSync(dirname(onWindows), { recursive: true });
  symlinkSync(hrack.executable, onWindows);
  const PATH = `${dirname(hrack.executable)}:${local}/Microsoft/WindowsApps`;
  const choose = (transport, { path, WSL_DISTRO_NAME } = {}) =>
    selectTransport(
      { transport: () => transport, path: () => path },
      { platform: 'linux', user: '', env: { ...sandbox.env, PATH, WSL_DISTRO_NAME } },
    ).then(
      ({ place }) => place,
      ({ code }) => code,
    );

  expect(await choose('auto', { WSL_DISTRO_NAME: 'Ubuntu' })).toBe(hrack.socket);
  expect(await choose('auto', { path: 'hrack' })).toBe(hrack.executable);
  expect(await choose('socket', { path: 'hrack' })).toBe(hrack.socket);
  expect(await choose('cli')).toBe(hrack.executable);
  await hrack.stop();
  expect(await choose('auto')).toBe('not-running');
  expect(await choose('auto', { WSL_DISTRO_NAME: 'Ubuntu' })).toBe(onWindows);
  expect(await choose('socket', { WSL_DISTRO_NAME: 'Ubuntu' })).toBe('not-running');
  expect(hrack.runs()).toEqual([]);
});
