import PQueue from 'p-queue';
import pRetry from 'p-retry';
import type { Disposable } from '../../../common/emitter.ts';
import { messageOf, UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { SourceHost } from '../../source.ts';
import type { SessionEvent } from '../server.ts';
import type { Connection } from './connection.ts';
import { type Endpoint, Unreachable, userErrorOf } from './endpoint.ts';
import type { Locator } from './locator.ts';

const MAX_RESTARTS = 3;
/** A server that ran this long before it died does not count as failing repeatedly. */
const STEADY_MS = 60_000;
const RECONNECTS = { retries: 3, minTimeout: 100, factor: 3 };

/** Whatever keeps track of the server for as long as one connection lasts. */
interface EventSink {
  apply(event: SessionEvent): void;
}

interface Listener<F> {
  connected(connection: Connection): F;
  /** The server is gone, or at least out of reach. */
  lost(): void;
}

/** Keeps the engine connected to one server: attaches, starts, reconnects and restarts. */
export class ServerConnector<F extends EventSink> {
  readonly #host: SourceHost;
  readonly #locator: Locator;
  readonly #listener: Listener<F>;
  readonly #steps = new PQueue({ concurrency: 1 });
  readonly #disposed = new AbortController();
  #current?: { connection: Connection; sink: F };
  #news?: Disposable;
  readonly #timers: { attach?: NodeJS.Timeout; restart?: NodeJS.Timeout } = {};
  /** Whether anything has needed a server yet. Until then none is started. */
  #needed = false;
  /** Whether the server was checked to be that of the user's program. Only then is it restarted. */
  #chosen = false;
  #restarts = 0;
  #misses = 0;
  #lastReport?: string;

  constructor(host: SourceHost, locator: Locator, listener: Listener<F>) {
    this.#host = host;
    this.#locator = locator;
    this.#listener = listener;
  }

  get current() {
    return this.#current;
  }

  /** Attaches to a server that is running, now or whenever one appears. */
  watch(): void {
    if (this.#news || this.#disposed.signal.aborted) return;
    const look = () => {
      this.#misses = 0;
      void this.#steps.add(() => this.#attach());
    };
    this.#news = this.#locator.onNews(look);
    look();
  }

  /** Resolves once no attempt to connect is under way. */
  whenSettled(): Promise<void> {
    return this.#steps.onIdle();
  }

  /** The server in use, or else that of the user's program. */
  async any(): Promise<F> {
    return this.#current?.sink ?? this.#steps.add(async () => this.#current?.sink ?? this.#start());
  }

  /** The server of the user's program, started if need be. */
  async chosen(): Promise<F> {
    return this.#steps.add(async () => (this.#chosen && this.#current?.sink) || this.#start());
  }

  /** Looks again from the start, with the settings as they are now. */
  reset(): Promise<void> {
    return this.#steps.add(async () => {
      this.#restarts = 0;
      this.#lastReport = undefined;
      this.#drop();
      try {
        await (this.#needed ? this.#start() : this.#find());
      } catch (error) {
        // The caller tells the user, so the attempts that follow need not.
        this.#lastReport = userErrorOf(error).message;
        throw error;
      } finally {
        if (!this.#current) this.#lose(false);
      }
    });
  }

  /** Ends the server if it is our own. The next command starts another. */
  retire(): Promise<void> {
    return this.#steps.add(async () => {
      const ending = this.#current?.connection.endpoint.end?.();
      if (!ending) return;
      this.#drop();
      await ending;
    });
  }

  async dispose(): Promise<void> {
    this.#disposed.abort();
    this.#news?.dispose();
    Object.values(this.#timers).forEach(clearTimeout);
    this.#drop();
  }

  async #start(): Promise<F> {
    if (this.#disposed.signal.aborted) throw new UserError(t`Patchbay is shutting down.`);
    this.#needed = true;
    const endpoint = await this.#locator.start(this.#current?.connection.endpoint);
    const sink =
      endpoint === this.#current?.connection.endpoint ? this.#current.sink : await this.#use(endpoint);
    this.#chosen = true;
    return sink;
  }

  async #find(): Promise<void> {
    const endpoint = await this.#locator.find();
    if (endpoint) await this.#use(endpoint);
  }

  async #attach(): Promise<void> {
    if (this.#current || this.#disposed.signal.aborted) return;
    await this.#find().catch((error) => {
      if (!(error instanceof Unreachable)) this.#report(userErrorOf(error));
    });
    if (!this.#current) this.#later('attach', this.#misses++, () => this.#attach());
  }

  async #use(endpoint: Endpoint): Promise<F> {
    return this.#follow(await this.#locator.connect(endpoint, this.#disposed.signal));
  }

  #follow(connection: Connection): F {
    this.#drop();
    this.#lastReport = undefined;
    this.#host.log.info(`Connected to OpenCode ${connection.version} at ${connection.endpoint.url}.`);
    const sink = this.#listener.connected(connection);
    this.#current = { connection, sink };
    void connection
      .follow((event) => sink.apply(event))
      .then((cause) => {
        if (this.#current?.connection !== connection) return;
        this.#host.log.warn(`OpenCode’s event stream broke: ${cause}`);
        this.#current = undefined;
        return this.#steps.add(() => this.#recover(connection), { priority: 1 });
      });
    return sink;
  }

  /** A broken stream does not mean a dead server, so the same one is tried first. */
  async #recover({ endpoint, openedAt }: Connection): Promise<void> {
    const { signal } = this.#disposed;
    if (this.#current) return;
    const connection = await pRetry(() => this.#locator.connect(endpoint, signal), {
      ...RECONNECTS,
      signal,
    }).catch((error) => this.#host.log.info(`Could not reconnect: ${messageOf(error)}`));
    if (connection) return void this.#follow(connection);
    if (Date.now() - openedAt > STEADY_MS) this.#restarts = 0;
    const restart = this.#chosen && this.#locator.shouldRestart(endpoint);
    // Looking for a server also ends the commands that a dead one has left running.
    await this.#locator.find().catch((error) => this.#host.log.warn(messageOf(error)));
    this.#host.log.warn(`OpenCode is gone${restart ? ', and will be started again' : ''}.`);
    this.#lose(restart);
  }

  #lose(restart: boolean, cause = t`It ended soon after each start.`): void {
    if (this.#disposed.signal.aborted) return;
    this.#chosen = false;
    this.#listener.lost();
    if (restart && this.#restarts < MAX_RESTARTS) {
      this.#later('restart', this.#restarts++, async () => {
        if (!this.#chosen) await this.#start().catch((error) => this.#lose(true, userErrorOf(error).message));
      });
      return;
    }
    if (restart)
      this.#report(
        new UserError(
          t`OpenCode keeps failing, so Patchbay has stopped restarting it. ${cause}`,
          'retry-connection',
          'show-log',
        ),
      );
    this.#misses = 0;
    this.#later('attach', 0, () => this.#attach());
  }

  #later(purpose: 'attach' | 'restart', attempt: number, step: () => Promise<void>): void {
    clearTimeout(this.#timers[purpose]);
    if (this.#disposed.signal.aborted) return;
    const delay = Math.min(500 * 2 ** attempt, 30_000);
    this.#timers[purpose] = setTimeout(() => void this.#steps.add(step), delay).unref();
  }

  #report(problem: UserError): void {
    if (problem.message === this.#lastReport || this.#disposed.signal.aborted) return;
    this.#lastReport = problem.message;
    this.#host.report(problem);
  }

  #drop(): void {
    const connection = this.#current?.connection;
    this.#current = undefined;
    connection?.close();
  }
}
