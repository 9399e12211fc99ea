import { once } from 'node:events';
import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import { t } from '../../../common/l10n.ts';
import type { Env } from '../../../platform/env.ts';
import { readChecked } from '../../../platform/json.ts';
import { killTaggedProcesses, TAG_VARIABLE } from '../../../platform/tagged-processes.ts';
import type { Endpoint } from '../connection/endpoint.ts';
import { launch, START_MS, startError } from '../connection/launch.ts';
import { type Greeting, type KeeperRecord, recordPath } from './record.ts';

const ANSWER_MS = 10_000;

const RecordShape: z.ZodMiniType<KeeperRecord> = z.object({
  version: z.literal(1),
  id: z.uuid(),
  pid: z.int(),
  port: z.int().check(z.minimum(1), z.maximum(65_535)),
  challenge: z.string(),
  password: z.string(),
});
const GreetingShape: z.ZodMiniType<Greeting> = z.union([
  z.object({ url: z.string() }),
  z.object({ error: z.string() }),
]);

/** Holds the running keeper's server, if there is one, until the endpoint is released. */
export async function joinKeeper(folder: string): Promise<Endpoint | undefined> {
  return joinWorking(folder, await lastNumber(folder));
}

export async function startKeeper(folder: string, script: string, program: string, env: Env) {
  const last = await lastNumber(folder);
  const running = await joinWorking(folder, last);
  if (running) return running;

  await mkdir(folder, { recursive: true, mode: 0o700 });
  const command = [script, recordPath(folder, last + 1), program];
  const keeperEnv = { ...env, ELECTRON_RUN_AS_NODE: '1', [TAG_VARIABLE]: undefined };
  const endpoint = await launch(process.execPath, command, { cwd: folder, env: keeperEnv }, () =>
    join(folder, last + 1),
  );
  await rm(recordPath(folder, last - 1), { force: true });
  return endpoint;
}

/** Why a server failed is news only to the window that started it. */
const joinWorking = (folder: string, number: number) => join(folder, number).catch(() => undefined);

async function lastNumber(folder: string): Promise<number> {
  const names = await readdir(folder).catch(() => []);
  return Math.max(0, ...names.map((name) => Number(/^(\d+)\.json$/.exec(name)?.[1] ?? 0)));
}

const readRecord = (file: string) => readChecked(file, RecordShape);

async function join(folder: string, number: number): Promise<Endpoint | undefined> {
  const file = recordPath(folder, number);
  const record = await readRecord(file);
  if (!record) return undefined;

  const socket = connect(record.port, '127.0.0.1');
  const reader = createInterface(socket).on('error', () => socket.destroy());
  const lines = reader[Symbol.asyncIterator]();
  socket.on('error', () => socket.destroy()).on('close', () => reader.close());
  socket.on('timeout', () => socket.destroy());
  async function nextLine(patience: number): Promise<string | undefined> {
    socket.setTimeout(patience);
    const line = await lines.next().catch(() => undefined);
    socket.setTimeout(0);
    return line?.value;
  }
  /** A keeper that was killed leaves its server behind. */
  async function clearUpIfKilled(killed: KeeperRecord): Promise<void> {
    if (!(await readRecord(file)) || (await accepts(killed.port))) return;
    await killTaggedProcesses(killed.id);
    await writeFile(file, '');
  }

  socket.write(record.challenge);
  if ((await nextLine(ANSWER_MS)) !== record.password) {
    socket.destroy();
    await clearUpIfKilled(record);
    return undefined;
  }
  const line = await nextLine(START_MS);
  const greeting = line ? GreetingShape.parse(JSON.parse(line)) : { error: t`It never began to listen.` };
  if ('error' in greeting) {
    socket.destroy();
    throw startError(greeting.error);
  }
  socket.on('close', () => void clearUpIfKilled(record).catch(() => 'The next window to look tries again.'));
  return {
    kind: 'keeper',
    url: greeting.url,
    password: record.password,
    startedAt: (await stat(file)).mtimeMs,
    release: () => socket.end(),
    async end() {
      socket.write('end');
      while (await accepts(record.port)) await sleep(20);
    },
  };
}

async function accepts(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  const accepted = await once(socket, 'connect').then(
    () => true,
    () => false,
  );
  socket.destroy();
  return accepted;
}
