import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { shellQuoted } from '../../../src/common/text.ts';
import type { Sandbox } from '../sandbox.ts';
import { App, type AppOptions } from './app.ts';
import { Bridge } from './server.ts';
import type { TabOptions } from './tab.ts';

/** A HRack that lives in the sandbox. Starting another after `stop` is a restart: same token, no tabs. */
export async function startHrack(sandbox: Sandbox, options: AppOptions = {}) {
  const { socket, tokenFile } = placesIn(sandbox);
  if (!existsSync(tokenFile)) sandbox.write(tokenFile, randomBytes(32).toString('hex'));
  const token = readFileSync(tokenFile, 'utf8');

  const runLog = sandbox.write('hrack/runs.ndjson', '');
  const command = [
    process.execPath,
    '--no-warnings',
    join(import.meta.dirname, 'cli.ts'),
    socket,
    tokenFile,
    runLog,
  ];
  const executable = join(sandbox.root, 'hrack/hrack');
  if (!existsSync(executable)) sandbox.program(executable, `exec ${command.map(shellQuoted).join(' ')} "$@"`);

  const app = new App(options);
  const bridge = new Bridge(app, token);
  await bridge.listen(socket);

  return {
    executable,
    socket,
    token,
    tokenFile,
    app,
    bridge,
    gates: app.gates,
    /** As a person does in HRack's window. */
    openTab: (tab: TabOptions) => app.openTab(tab),
    /** The parameters of each call of this method so far. */
    callsTo: (method: string) =>
      bridge.calls.filter((call) => call.method === method).map((call) => call.params),
    /** The arguments of each run of the executable so far. */
    runs: (): string[][] =>
      readFileSync(runLog, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    stop: () => bridge.stop(),
  };
}

function placesIn({ root, home, env }: Sandbox): { socket: string; tokenFile: string } {
  if (process.platform === 'win32') {
    // The default pipe is named after the user, so it cannot be had inside a sandbox.
    env.HRACK_BRIDGE_SOCKET = `\\\\.\\pipe\\${basename(root)}`;
    env.HRACK_USER_DATA_DIR = join(home, 'HRack');
    return { socket: env.HRACK_BRIDGE_SOCKET, tokenFile: join(home, 'HRack/bridge.token') };
  }
  const socket = join(root, 'run/hrack/bridge.sock');
  mkdirSync(dirname(socket), { recursive: true });
  const appData = process.platform === 'darwin' ? 'Library/Application Support' : '.config';
  return { socket, tokenFile: join(home, appData, 'HRack/bridge.token') };
}
