import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { parseJson } from '../../../src/platform/json.ts';
import { readLines } from '../../../src/platform/lines.ts';
import { type App, Refused } from './app.ts';
import { METHODS, type Params } from './methods.ts';

export interface Call {
  readonly method: string;
  readonly params: Params;
}

/** Runs before each call. It may throw a `Refused`, wait, or meddle with the connection. */
export type Interceptor = (call: Call, socket: Socket) => unknown;

/** HRack's bridge on a socket. */
export class Bridge {
  /** Every call that had the right token. */
  readonly calls: Call[] = [];
  intercept: Interceptor | undefined;
  readonly #app: App;
  readonly #token: string;
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer((socket) => void this.#serve(socket).catch(() => socket.destroy()));

  constructor(app: App, token: string) {
    this.#app = app;
    this.#token = token;
  }

  async listen(path: string): Promise<void> {
    await once(this.#server.listen(path), 'listening');
  }

  dropConnections(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.dropConnections();
    await closed;
  }

  async #serve(socket: Socket): Promise<void> {
    this.#sockets.add(socket);
    socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket));
    for await (const line of readLines(socket)) void this.#handle(socket, parseJson(line.text));
  }

  async #handle(socket: Socket, request: unknown): Promise<void> {
    const { id = 'unknown', token, method, params = {} } = Object(request);
    const raw = (line: string) => socket.writable && socket.write(`${line}\n`);
    const write = (kind: string, body: object) => raw(JSON.stringify({ kind, id, ...body }));
    try {
      if (request === undefined) throw new Refused('invalid', 'Invalid JSON');
      if (!method) throw new Refused('invalid', 'method is required');
      if (token !== this.#token) throw new Refused('unauthorized', 'Invalid bridge token');
      this.calls.push({ method, params });
      if (this.intercept) await this.intercept({ method, params }, socket);
      if (method === 'session.watch') {
        const event = (event: object) => write('event', { event });
        const stop = this.#app
          .tab(params.sessionId)
          .watch({ raw, event, end: (last) => [event(last), socket.end()] });
        if (socket.closed) stop();
        socket.once('close', stop);
        write('result', { ok: true, result: { watching: params.sessionId } });
        return;
      }
      const run = METHODS[method];
      if (!run) throw new Refused('invalid', `Unknown method: ${method}`);
      write('result', { ok: true, result: await run(this.#app, params) });
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      write('result', { ok: false, error: { code: error.code, message: error.message } });
      if (error.code === 'unauthorized') socket.end();
    }
  }
}
