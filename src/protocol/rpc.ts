import type { Socket } from 'node:net';
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  createMessageConnection,
  type DataCallback,
  ErrorCodes,
  Message,
  ResponseError,
} from 'vscode-jsonrpc/node';
import type { Disposable } from '../common/emitter.ts';
import { messageOf, UserError } from '../common/errors.ts';
import { parseJson } from '../platform/json.ts';
import { readLines } from '../platform/lines.ts';

/** Room for a message with several images of the largest size. */
export const MAX_MESSAGE_LENGTH = 128 * 2 ** 20;

const CODES = { refused: 1, closing: 2 };
const END = '$/end';

/** The other side went before it answered, so the call may or may not have taken effect. */
export class ConnectionLost extends Error {}

/** The engine is ending, and did nothing. The call can be made again to the next one. */
export class EngineClosing extends Error {}

type Handler = (method: string, params: unknown) => unknown;

/** JSON-RPC 2.0 on a socket, one message to a line. */
export class Rpc {
  readonly #socket: Socket;
  readonly #connection;
  readonly #closed = Promise.withResolvers<void>();
  /** Resolves once the socket has closed and all that came over it is handled. */
  readonly closed = this.#closed.promise;

  constructor(socket: Socket, handlers: { request: Handler; notification?: Handler }) {
    this.#socket = socket;
    const writer = new LineWriter(socket);
    this.#connection = createMessageConnection(new LineReader(socket, writer), writer);
    this.#connection.onRequest(async (method, params) => {
      try {
        return await handlers.request(method, params);
      } catch (error) {
        throw toResponseError(error);
      }
    });
    this.#connection.onNotification((method, params) => void handlers.notification?.(method, params));
    this.#connection.onNotification(END, () => {
      this.#connection.dispose();
      this.#closed.resolve();
    });
    this.#connection.listen();
  }

  async request<T>(method: string, params: object): Promise<T> {
    if (this.#socket.destroyed) throw new EngineClosing();
    try {
      // JSON has no undefined.
      return ((await this.#connection.sendRequest<T | null>(method, params)) ?? undefined) as T;
    } catch (error) {
      throw fromResponseError(error);
    }
  }

  /** Resolves once the system has taken the message, which is late if the other side does not read. */
  async notify(method: string, params: object): Promise<void> {
    if (!this.#socket.destroyed) await this.#connection.sendNotification(method, params);
  }

  close(): void {
    this.#socket.destroy();
  }
}

function toResponseError(error: unknown): ResponseError<unknown> {
  if (error instanceof ResponseError) return error;
  if (error instanceof EngineClosing) return new ResponseError(CODES.closing, 'closing');
  const remedies = error instanceof UserError ? error.remedies : ['show-log'];
  return new ResponseError(CODES.refused, messageOf(error), remedies);
}

function fromResponseError(error: unknown): Error {
  if (!(error instanceof ResponseError) || error.code === ErrorCodes.PendingResponseRejected)
    return new ConnectionLost();
  if (error.code === CODES.closing) return new EngineClosing();
  return new UserError(error.message, ...(error.code === CODES.refused ? error.data : ['show-log']));
}

/** The library's own framing has no limit, and searches a stream without headers again for every chunk. */
class LineReader extends AbstractMessageReader {
  constructor(
    private readonly socket: Socket,
    private readonly writer: LineWriter,
  ) {
    super();
  }

  listen(deliver: DataCallback): Disposable {
    // The end takes its turn behind the messages that came before it.
    const end = () => deliver({ jsonrpc: '2.0', method: END } as Message);
    this.#read(deliver).then(end, end);
    return { dispose: () => this.socket.destroy() };
  }

  async #read(deliver: DataCallback): Promise<void> {
    for await (const { text, cut } of readLines(this.socket, MAX_MESSAGE_LENGTH)) {
      const message = (cut ? undefined : parseJson(text)) as Message | undefined;
      if (
        message &&
        [Message.isRequest, Message.isNotification, Message.isResponse].some((is) => is(message))
      ) {
        deliver(message);
      } else if (cut !== 'unfinished') {
        const fault = cut ? 'too long: the limit is 128 MiB' : 'not JSON-RPC';
        const error = { code: ErrorCodes.ParseError, message: `message is ${fault}` };
        await this.writer.write({ jsonrpc: '2.0', id: null, error } as Message);
      }
    }
  }
}

class LineWriter extends AbstractMessageWriter {
  constructor(private readonly socket: Socket) {
    super();
  }

  /** A write that fails has closed the socket, which the reader reports. */
  write(message: Message): Promise<void> {
    const line = `${JSON.stringify(message)}\n`;
    // A peer that keeps asking and never reads would fill this process's memory.
    if (this.socket.writableLength > 2 * MAX_MESSAGE_LENGTH) this.socket.destroy();
    return new Promise((resolve) => this.socket.write(line, () => resolve()));
  }

  end(): void {
    this.socket.end();
  }
}
