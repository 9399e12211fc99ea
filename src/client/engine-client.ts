import type { Disposable } from '../common/emitter.ts';
import { Emitter } from '../common/emitter.ts';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { Log } from '../common/log.ts';
import { Store } from '../model/store.ts';
import { Transcript } from '../model/transcript.ts';
import type { EditorMethod, Method, ParamsOf, ResultOf } from '../protocol/engine.ts';
import type { ClosingReason, EngineEvent, EventBatch } from '../protocol/events.ts';
import type { Rpc } from '../protocol/rpc.ts';
import type { ConnectOptions } from './connect.ts';
import { applyEvent } from './replica.ts';

export interface ClientOptions extends ConnectOptions {
  readonly log: Log;
  readonly editor?: {
    describe(): Promise<ParamsOf<'join'>['editor']>;
    answer(method: EditorMethod, params: never): Promise<unknown>;
  };
}

export interface HeldTranscript extends Disposable {
  readonly transcript: Transcript;
}

/** A window's or a command's way to the engine, with its copy of the engine's store. */
export class EngineClient implements Disposable {
  readonly store = new Store();
  readonly #options: ClientOptions;
  readonly #transcripts = new Map<string, { transcript: Transcript; holders: number }>();
  readonly #event = new Emitter<EngineEvent>();
  readonly #connected = new Emitter();
  readonly #disconnected = new Emitter<ClosingReason | undefined>();
  readonly onEvent = this.#event.on;
  readonly onConnect = this.#connected.on;
  /** With no reason, the engine was killed. */
  readonly onDisconnect = this.#disconnected.on;
  #rpc?: Rpc;
  #connecting?: Promise<Rpc | undefined>;
  #hasEverConnected = false;
  #closingReason?: ClosingReason;
  #lastBatch = 0;
  #held: Promise<unknown> = Promise.resolve();
  #isDisposed = false;

  constructor(options: ClientOptions) {
    this.#options = options;
  }

  get isConnected(): boolean {
    return this.#rpc !== undefined;
  }

  /** Joins an engine that is running. Starts one only in place of an older one. */
  async attach(): Promise<boolean> {
    return (await this.#connect(false)) !== undefined;
  }

  /** Joins the engine, which is started if need be. */
  async connect(): Promise<Rpc> {
    // An attempt that was already under way may not have been allowed to start one.
    for (;;) {
      const rpc = await this.#connect(true);
      if (rpc) return rpc;
    }
  }

  /** By the time that it resolves, the store has what the call changed. */
  async call<M extends Method>(method: M, params: ParamsOf<M>): Promise<ResultOf<M>> {
    const [{ callEngine }] = await Promise.all([import('./connect.ts'), this.#held]);
    return (await callEngine(() => this.connect(), method, params)) as ResultOf<M>;
  }

  /** For what only matters to an engine that is running. Starts none, and a failure is only logged. */
  async tell<M extends Method>(method: M, params: ParamsOf<M>): Promise<ResultOf<M> | undefined> {
    return this.#rpc
      ?.request<ResultOf<M>>(method, params)
      .catch((error) => void this.#options.log.info(`${method}: ${messageOf(error)}`));
  }

  /** Later calls wait for this work, such as telling the engine of a changed setting. */
  holdCallsFor(work: Promise<unknown>): void {
    this.#held = Promise.allSettled([this.#held, work]).then(() => {});
  }

  /** A session's turns, kept in step with the engine's until disposed. */
  acquireTranscript(sessionId: string): HeldTranscript {
    const held = this.#transcripts.get(sessionId) ?? { transcript: new Transcript(), holders: 0 };
    this.#transcripts.set(sessionId, held);
    if (held.holders++ === 0) void this.tell('session.watch', { sessionId });
    let isHeld = true;
    const dispose = () => {
      if (isHeld && --held.holders === 0) {
        this.#transcripts.delete(sessionId);
        void this.tell('session.unwatch', { sessionId });
      }
      isHeld = false;
    };
    return { transcript: held.transcript, dispose };
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#rpc?.close();
  }

  async #connect(mayStart: boolean): Promise<Rpc | undefined> {
    if (this.#isDisposed) throw new UserError(t`Patchbay is shutting down.`);
    if (this.#rpc) return this.#rpc;
    this.#connecting ??= this.#join(mayStart).finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  async #join(mayStart: boolean): Promise<Rpc | undefined> {
    const { editor, language } = this.#options;
    const { connect } = await import('./connect.ts');
    const rpc = await connect(this.#options, {
      mayStart,
      insistsOnLanguage: language !== undefined && !this.#hasEverConnected,
      describeEditor: async () => editor?.describe(),
      handlers: {
        request: (method, params) => editor?.answer(method as EditorMethod, params as never),
        notification: (_, batch) => this.#receive(batch as EventBatch),
      },
    });
    if (!rpc) return undefined;
    this.#rpc = rpc;
    this.#hasEverConnected = true;
    void rpc.closed.then(() => {
      this.#rpc = undefined;
      if (!this.#isDisposed) this.#disconnected.emit(this.#closingReason);
    });
    if (this.#isDisposed) rpc.close();
    for (const [sessionId, { transcript }] of this.#transcripts) {
      void this.tell('session.watch', { sessionId });
      if (transcript.turns.length > 0) void this.tell('session.loadTurns', { sessionId, page: 'newest' });
    }
    this.#connected.emit();
    return rpc;
  }

  #receive({ number, events }: EventBatch): void {
    if (number === 1) this.#closingReason = undefined;
    else if (number !== this.#lastBatch + 1) {
      // The next connection begins with a snapshot.
      this.#rpc?.close();
      return;
    }
    this.#lastBatch = number;
    for (const event of events) {
      if (event.type === 'transcript') this.#transcripts.get(event.sessionId)?.transcript.apply(event.change);
      else if (event.type === 'closing') this.#closingReason = event.reason;
      applyEvent(this.store, event);
      this.#event.emit(event);
    }
  }
}
