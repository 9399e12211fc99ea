import type { Socket } from 'node:net';
import * as z from 'zod/mini';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { excerpt } from '../common/text.ts';
import type { Env } from '../platform/env.ts';
import type {
  EditorDocuments,
  EditorMethod,
  EditorParamsOf,
  EditorResultOf,
  EditorSettings,
  Method,
  ParamsOf,
  ResultOf,
} from '../protocol/engine.ts';
import { EDITOR_METHODS, METHODS } from '../protocol/engine.ts';
import type { EventBatch } from '../protocol/events.ts';
import { Rpc } from '../protocol/rpc.ts';
import type { ClientFeed } from './client-feed.ts';

/** An editor answers at once, or within a save with its formatters. */
const ANSWER_MS = { 'files.save': 30_000, other: 5000 };

type Handler<M extends Method> = (params: ParamsOf<M>, client: Client) => Promise<ResultOf<M>> | ResultOf<M>;
export type Handlers<M extends Method = Method> = { [Name in M]: Handler<Name> };

/** The handlers of all methods whose names begin like this. */
export type HandlersOf<Prefix extends string> = Handlers<Extract<Method, `${Prefix}.${string}`>>;

export interface EditorState {
  settings: EditorSettings;
  documents: EditorDocuments;
}

/** The engine's end of one connection. */
export class Client {
  readonly #rpc: Rpc;
  /** Set once the client has joined. */
  feed?: ClientFeed;
  editor?: EditorState;
  env: Env = {};
  /** An editor that let a question time out is asked nothing more until it is heard from. */
  #isSilent = false;

  constructor(socket: Socket, handle: (method: Method, params: never, client: Client) => Promise<unknown>) {
    this.#rpc = new Rpc(socket, {
      request: async (method, params) => {
        this.#isSilent = false;
        const checked = this.#check(method, params);
        return handle(method as Method, checked as never, this).finally(() => this.feed?.flush());
      },
    });
  }

  get closed(): Promise<void> {
    return this.#rpc.closed;
  }

  deliver(batch: EventBatch): Promise<void> {
    return this.#rpc.notify('events', batch);
  }

  async ask<M extends EditorMethod>(method: M, params: EditorParamsOf<M>): Promise<EditorResultOf<M>> {
    const silence = new UserError(t`A window with unsaved typing does not answer.`);
    if (this.#isSilent) throw silence;
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const timer = setTimeout(
      () => {
        this.#isSilent = true;
        reject(silence);
      },
      ANSWER_MS[method === 'files.save' ? 'files.save' : 'other'],
    );
    this.#rpc
      .request(method, params)
      .then(resolve, (error) => reject(error instanceof UserError ? error : silence))
      .finally(() => {
        clearTimeout(timer);
        this.#isSilent = false;
      });
    return EDITOR_METHODS[method].parse(await promise) as EditorResultOf<M>;
  }

  #check(method: string, params: unknown): unknown {
    if (!Object.hasOwn(METHODS, method))
      throw new UserError(t`The engine has no method “${excerpt(method, 80)}”.`);
    if (!this.feed && !['hello', 'shutdown', 'join'].includes(method))
      throw new UserError(t`A client has to join before it calls “${method}”.`);
    const { data, error } = z.safeParse(METHODS[method as Method], params);
    if (data) return data;
    const fields = error?.issues.slice(0, 5).map(({ path }) => path.join('.') || t`its shape`);
    throw new UserError(t`The call “${method}” is wrong in: ${fields?.join(', ')}.`);
  }
}
