import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { basename } from 'node:path';
import * as z from 'zod/mini';
import { pathsIn } from '../../platform/files.ts';
import { parseJson, readChecked } from '../../platform/json.ts';
import { readLines } from '../../platform/lines.ts';
import { isRunning } from '../../platform/tagged-processes.ts';

const ANSWER_MS = 5000;

const KeeperRecord = z.object({ pid: z.int(), port: z.int(), challenge: z.string(), password: z.string() });

async function dial(pid: number, port: number): Promise<Socket | undefined> {
  if (!(pid > 0 && port > 0 && port < 65_536 && isRunning(pid))) return undefined;
  const socket = connect(port, '127.0.0.1').on('error', () => socket.destroy());
  return once(socket, 'connect').then(
    () => socket.unref(),
    () => undefined,
  );
}

/** A window of release 0.1 is named `<pid>-<port>`, and holds that port open. The connection closes when it goes. */
export async function connectToWindow(name: string): Promise<Socket | undefined> {
  const [pid = 0, port = 0] = name.split('-').map(Number);
  return (await dial(pid, port))?.resume();
}

/** Release 0.1 ran OpenCode 1.x under a keeper, which ends its turns soon after the last connection to it closes. */
export async function holdKeeper(folder: string) {
  const [last] = (await pathsIn(folder)).sort(
    (a, b) => Number.parseInt(basename(b), 10) - Number.parseInt(basename(a), 10),
  );
  const record = last && (await readChecked(last, KeeperRecord));
  const socket = record && (await dial(record.pid, record.port));
  if (!record || !socket) return undefined;
  socket.setTimeout(ANSWER_MS, () => socket.destroy()).write(record.challenge);
  const lines = readLines(socket);
  const nextLine = () =>
    lines.next().then(
      ({ value }) => value?.text ?? '',
      () => '',
    );
  const greeting = (await nextLine()) === record.password ? parseJson(await nextLine()) : undefined;
  const url = z.object({ url: z.string() }).safeParse(greeting).data?.url;
  if (!url) return void socket.destroy();
  // The fragment keeps its password apart from that of a server of the user's at the same address.
  return { serverUrl: `${url}#keeper`, password: record.password, socket: socket.setTimeout(0) };
}
