import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import * as z from 'zod/mini';
import { t } from '../../common/l10n.ts';
import { parseJson } from '../../platform/json.ts';
import { readLines } from '../../platform/lines.ts';
import type { BridgeTransport, Fields } from './client.ts';
import { BridgeError, connectionLost, hasCode, noAnswer, notRunning, refused, unreadable } from './errors.ts';
import { type Machine, socketPaths, tokenPaths } from './install-paths.ts';
import { Refusal } from './protocol.ts';

const Success = z.object({ ok: z.literal(true), result: z.unknown() });
const Pushed = z.object({ event: z.unknown() });
const WATCH_TIMEOUT = 30_000;

/**
 * The socket that the CLI itself speaks. As there, each request has its own connection: HRack closes a
 * whole connection when a watched tab exits, and closing one is the only way to end a watch.
 */
export class SocketTransport implements BridgeTransport {
  readonly kind = 'socket';
  readonly place: string;
  readonly #machine: Machine;
  readonly #open = new Set<Socket>();
  #acceptedToken: string | undefined;

  constructor(place: string, machine: Machine) {
    this.place = place;
    this.#machine = machine;
  }

  async call(method: string, params: Fields, timeout: number): Promise<unknown> {
    const { socket, result } = await this.#request(method, params, timeout);
    socket.destroy();
    return result;
  }

  async watch(sessionId: string, signal: AbortSignal): Promise<AsyncIterable<unknown>> {
    const { socket, frames } = await this.#request('session.watch', { sessionId }, WATCH_TIMEOUT, signal);
    socket.setTimeout(0);
    return eventsIn(frames);
  }

  close(): void {
    for (const socket of this.#open) socket.destroy();
  }

  /** HRack checks the token before it acts, so trying the next one repeats nothing. */
  async #request(method: string, params: Fields, timeout: number, signal?: AbortSignal) {
    let failure: BridgeError | undefined;
    for await (const token of this.#tokens()) {
      const socket = await this.#connect(timeout, signal);
      try {
        socket.write(`${JSON.stringify({ id: 'patchbay', token, method, params })}\n`);
        const frames = framesOf(socket);
        const result = resultOf(await frames.next());
        this.#acceptedToken = token;
        return { socket, frames, result };
      } catch (error) {
        socket.destroy();
        if (!hasCode(error, 'unauthorized')) throw error;
        failure = error;
      }
    }
    const tried = tokenPaths(this.#machine).join(', ');
    throw failure ?? new BridgeError('unauthorized', t`HRack's token is in none of ${tried}.`, 'diagnose');
  }

  async #connect(timeout: number, signal?: AbortSignal): Promise<Socket> {
    const socket = await dial(this.place, signal);
    if (!socket) throw notRunning();
    this.#open.add(socket);
    socket.once('close', () => this.#open.delete(socket));
    return socket.setTimeout(timeout, () => socket.destroy(noAnswer()));
  }

  async *#tokens(): AsyncGenerator<string> {
    const known = this.#acceptedToken ?? this.#machine.env.HRACK_BRIDGE_TOKEN;
    if (known) yield known;
    for (const file of tokenPaths(this.#machine)) {
      const token = (await readFile(file, 'utf8').catch(() => '')).trim();
      if (token && token !== known) yield token;
    }
  }
}

/** The socket on which HRack is listening, if it is. */
export async function findSocket(machine: Machine): Promise<string | undefined> {
  for (const place of socketPaths(machine)) if ((await dial(place))?.destroy()) return place;
  return undefined;
}

async function dial(path: string, signal?: AbortSignal): Promise<Socket | undefined> {
  // Errors reach whoever reads the socket. The listener covers the moments when nobody does.
  const socket = connect({ path, signal }).on('error', () => {});
  return once(socket, 'connect').then(
    () => socket,
    () => undefined,
  );
}

/** A malformed line is `undefined`. A broken connection, or one cut within a line, just ends. */
async function* framesOf(socket: Socket): AsyncGenerator<unknown> {
  try {
    for await (const line of readLines(socket)) if (line.cut !== 'unfinished') yield parseJson(line.text);
  } catch (error) {
    if (error instanceof BridgeError) throw error;
  }
}

function resultOf({ done, value }: IteratorResult<unknown>): unknown {
  if (done) throw connectionLost();
  const success = Success.safeParse(value).data;
  if (success) return success.result;
  const refusal = Refusal.safeParse(value).data;
  throw refusal ? refused(refusal.error) : unreadable();
}

async function* eventsIn(frames: AsyncIterable<unknown>): AsyncGenerator<unknown> {
  for await (const frame of frames) yield Pushed.safeParse(frame).data?.event;
}
