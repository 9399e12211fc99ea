import { once } from 'node:events';
import { chmodSync, lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect, type Server, type Socket } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { fileNameOf } from './file-name.ts';
import { errorCodeOf, pathsIn } from './files.ts';
import { homePaths } from './home.ts';

// Each engine claims the number after the last one's, with an empty file, and listens on a socket of that number.
// No socket is ever reused, so a killed engine leaves nothing to clear away, and of any rivals only one can win.

/** macOS takes 103 bytes, and Linux 107. */
const LONGEST_SOCKET_PATH = 100;

export async function lastEngineNumber(home: string): Promise<number> {
  const names = (await pathsIn(homePaths(home).run)).map((path) => basename(path));
  return Math.max(0, ...names.map(Number).filter(Number.isInteger));
}

/** A connection to the running engine, if there is one. */
export async function dialEngine(home: string): Promise<Socket | undefined> {
  const number = await lastEngineNumber(home);
  return number > 0 ? dial(addressOf(home, number)) : undefined;
}

/** Listens as the one engine of this home, and resolves to its number. Undefined if another engine runs. */
export async function listenAlone(home: string, server: Server): Promise<number | undefined> {
  const { run } = homePaths(home);
  makePrivateFolder(run);
  for (;;) {
    const last = await lastEngineNumber(home);
    if (last > 0 && (await isListening(addressOf(home, last)))) return undefined;
    const number = last + 1;
    const address = addressOf(home, number);
    if (await listen(server, address)) {
      // A rival that was held up for long can claim a number that a later engine has already cleared away.
      if (claim(run, number) && (await lastEngineNumber(home)) === number) return clearEarlier(home, number);
      await once(server.close(), 'close');
    } else if (await isListening(address)) return undefined;
    else claim(run, number);
  }
}

function addressOf(home: string, number: number): string {
  if (process.platform === 'win32')
    return `\\\\.\\pipe\\patchbay-${fileNameOf(home.toLowerCase())}-${number}`;
  const path = join(homePaths(home).run, `${number}.sock`);
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return path;
  // Not the temporary folder of the environment, in which two clients can differ.
  const short = join('/tmp', `patchbay-${process.getuid?.()}`, `${fileNameOf(home)}-${number}.sock`);
  makePrivateFolder(dirname(short));
  return short;
}

function makePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (process.platform === 'win32') return;
  const stats = lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.())
    throw new UserError(t`${folder} belongs to another user.`);
  if (stats.mode & 0o077) chmodSync(folder, 0o700);
}

async function dial(address: string): Promise<Socket | undefined> {
  const socket = connect(address);
  try {
    await once(socket, 'connect');
    return socket.on('error', () => socket.destroy());
  } catch (error) {
    // Only these prove that nobody listens. After any other error a second engine must not start.
    if (['ENOENT', 'ECONNREFUSED', 'ECONNRESET'].includes(errorCodeOf(error) ?? '')) return undefined;
    throw error;
  }
}

const isListening = async (address: string) => (await dial(address))?.destroy() !== undefined;

async function listen(server: Server, address: string): Promise<boolean> {
  try {
    await once(server.listen(address), 'listening');
    return true;
  } catch (error) {
    if (errorCodeOf(error) === 'EADDRINUSE') return false;
    throw error;
  }
}

/** An empty file can be made on a full disk too. */
function claim(run: string, number: number): boolean {
  try {
    writeFileSync(join(run, `${number}`), '', { flag: 'wx' });
    return true;
  } catch (error) {
    if (errorCodeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

function clearEarlier(home: string, number: number): number {
  const { run } = homePaths(home);
  for (const earlier of readdirSync(run)
    .map(Number)
    .filter((each) => each < number)) {
    if (process.platform !== 'win32') rmSync(addressOf(home, earlier), { force: true });
    rmSync(join(run, `${earlier}`), { force: true });
  }
  return number;
}
