/**
 * The keeper holds one OpenCode 1.x server for all windows, through their reloads and crashes, and
 * ends it with all that it started once no window is left. Usage: keeper <record file> <program>
 */
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { linkSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { killTaggedProcesses, TAG_VARIABLE } from '../../../platform/tagged-processes.ts';
import { authorization } from '../connection/authorization.ts';
import { ErrorOutput } from '../error-output.ts';
import type { Greeting, KeeperRecord } from './record.ts';

/** Long enough for a slow reload, short enough to be gone within a minute. */
const LINGER_MS = Number(process.env.PATCHBAY_LINGER_MS) || 45_000;
const ABORT_MS = 5000;

async function keep(recordFile: string, program: string): Promise<void> {
  const door = createServer().listen(0, '127.0.0.1');
  await once(door, 'listening');
  const record: KeeperRecord = {
    version: 1,
    id: randomUUID(),
    pid: process.pid,
    port: (door.address() as AddressInfo).port,
    challenge: randomUUID(),
    password: randomUUID(),
  };
  if (!claim(recordFile, record)) return;

  const server = startServer(program, record);
  const unwanted = Promise.withResolvers<void>();
  const windows = new Set<Socket>();
  const linger = setTimeout(() => windows.size === 0 && unwanted.resolve(), LINGER_MS);
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => unwanted.resolve());

  door.on('connection', (socket) => {
    socket.on('error', () => socket.destroy());
    socket.on('close', () => windows.delete(socket) && linger.refresh());
    socket.once('data', async (challenge) => {
      if (`${challenge}` !== record.challenge) return void socket.destroy();
      windows.add(socket);
      // The only other thing that a window ever says is "end".
      socket.once('data', () => unwanted.resolve());
      socket.write(`${record.password}\n`);
      socket.write(`${JSON.stringify(await server.greeting)}\n`);
    });
  });

  await Promise.race([unwanted.promise, server.ended]);
  door.close();
  await server.abortTurns();
  await killTaggedProcesses(record.id, server.pid());
  writeFileSync(recordFile, '');
}

/** A link appears whole or not at all, and fails if a rival was first. */
function claim(file: string, record: KeeperRecord): boolean {
  const draft = `${file}.${record.id}`;
  writeFileSync(draft, JSON.stringify(record), { mode: 0o600 });
  try {
    linkSync(draft, file);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(draft);
  }
}

function startServer(program: string, { id, password }: KeeperRecord) {
  const child = spawn(program, ['serve', '--hostname=127.0.0.1', '--port=0'], {
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
    env: {
      ...process.env,
      ELECTRON_RUN_AS_NODE: undefined,
      OPENCODE_SERVER_USERNAME: undefined,
      OPENCODE_SERVER_PASSWORD: password,
      [TAG_VARIABLE]: id,
    },
  });
  const greeting = Promise.withResolvers<Greeting>();
  const ended = Promise.withResolvers<void>();
  let url: string | undefined;
  const output = new ErrorOutput();

  createInterface(child.stdout).on('line', (line) => {
    url ??= /listening on (http:\S+)/.exec(line)?.[1];
    if (url) greeting.resolve({ url });
  });
  child.stderr.setEncoding('utf8').on('data', (chunk) => output.write(chunk));
  function end(cause: string): void {
    greeting.resolve({ error: `${cause} ${output.end().replaceAll(password, '***')}`.trim() });
    // The window that started a server that failed at once needs a moment to come and hear why.
    setTimeout(ended.resolve, url ? 0 : 2000);
  }
  child.on('error', (error) => end(error.message));
  child.on('exit', (code, signal) => setImmediate(end, `It ended with ${signal ?? `exit code ${code}`}.`));

  return {
    greeting: greeting.promise,
    ended: ended.promise,
    pid: () => (child.exitCode === null && child.signalCode === null ? child.pid : undefined),
    /** Disposing of its folders makes the server end their turns and record that it did. */
    async abortTurns(): Promise<void> {
      const request = {
        method: 'POST',
        headers: authorization(password),
        signal: AbortSignal.timeout(ABORT_MS),
      };
      if (url) await fetch(`${url}/global/dispose`, request).catch(() => 'The sweep ends them anyway.');
    },
  };
}

const [recordFile, program] = process.argv.slice(2);
if (!recordFile || !program) throw new Error('Usage: keeper <record file> <program>');
void keep(recordFile, program).then(() => process.exit());
