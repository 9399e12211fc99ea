import PQueue from 'p-queue';
import { messageOf, UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { SourceHost } from '../source.ts';
import { Client, type Watch } from './client.ts';
import { hasCode, notRunning } from './errors.ts';
import type { Machine } from './install-paths.ts';
import type { Method, MethodResult, Params, TabInfo } from './protocol.ts';
import { type HrackOptions, selectTransport } from './select-transport.ts';
import { findSocket } from './socket.ts';
import type { Timings } from './timings.ts';

export interface Listener {
  /** The tabs as they were at some moment after `askedAt`, on the clock of `performance.now()`. */
  listed(tabs: readonly TabInfo[], askedAt: number): void;
  /** HRack is not running, or gives no list. */
  outOfReach(): void;
  /** Whether anything waits for news that only a list can bring. */
  isBusy(): boolean;
}

/** Follows HRack as it comes and goes. It announces neither that nor new tabs, so this polls. */
export class BridgePoller {
  readonly #host: SourceHost;
  readonly #options: HrackOptions;
  readonly #machine: Machine;
  readonly #timings: Timings;
  readonly #listener: Listener;
  readonly #polls = new PQueue({ concurrency: 1 });
  readonly #reported = new Set<string>();
  #client: Client | undefined;
  #failure: unknown;
  /** One dropped connection says little, so the tabs stay until the next list fails too. */
  #isInDoubt = false;
  #newestPoll = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #polledAt = 0;
  #sawSocket = false;
  #isHurrying = false;
  #isClosed = false;

  constructor(
    host: SourceHost,
    options: HrackOptions,
    machine: Machine,
    timings: Timings,
    listener: Listener,
  ) {
    this.#host = host;
    this.#options = options;
    this.#machine = machine;
    this.#timings = timings;
    this.#listener = listener;
  }

  get summary(): string {
    const transport = this.#client?.transport;
    if (this.#failure || !transport) return messageOf(this.#failure ?? notRunning());
    return t`HRack is running, reached through the ${transport.kind} at ${transport.place}.`;
  }

  async call<M extends Method>(method: M, params: Params[M], timeout?: number): Promise<MethodResult<M>> {
    return (await this.#connected()).call(method, params, timeout);
  }

  async watch(sessionId: string, signal: AbortSignal): Promise<Watch> {
    return (await this.#connected()).watch(sessionId, signal);
  }

  /** Resolves once a list asked for after this call has reached the listener. Overlapping calls share one. */
  refresh(): Promise<void> {
    if (this.#polls.size === 0)
      this.#newestPoll = this.#polls.add(() => this.#poll(this.#failure !== undefined));
    return this.#newestPoll;
  }

  reconnect(): Promise<void> {
    this.#reported.clear();
    this.#newestPoll = this.#polls.add(() => this.#poll(true));
    return this.#newestPoll;
  }

  /** Brings the next list forward if something has begun to wait for it. */
  hurry(): void {
    if (!this.#isHurrying && this.#polls.pending === 0) this.#schedule();
  }

  /** Tells the user once, until HRack restarts or they ask to reconnect. HRack's leaving is not news. */
  report(error: unknown): void {
    const message = messageOf(error);
    if (this.#isClosed || hasCode(error, 'not-running', 'lost', 'not-found') || this.#reported.has(message))
      return;
    this.#reported.add(message);
    this.#host.log.warn(message);
    this.#host.report(error instanceof UserError ? error : new UserError(`HRack: ${message}`, 'show-log'));
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.#client?.transport.close();
  }

  async #connected(): Promise<Client> {
    if (!this.#client || this.#failure) await this.refresh();
    if (!this.#client || this.#failure || this.#isClosed) throw this.#failure ?? notRunning();
    return this.#client;
  }

  async #poll(chooseAgain: boolean): Promise<void> {
    clearTimeout(this.#timer);
    const before = this.summary;
    const askedAt = performance.now();
    let tabs: readonly TabInfo[] | undefined;
    try {
      const client = this.#client && !chooseAgain ? this.#client : await this.#choose();
      tabs = await client.call('sessions.list', {});
      this.#failure = undefined;
    } catch (error) {
      this.#isInDoubt = !this.#failure && hasCode(error, 'lost');
      if (!this.#isInDoubt) this.#listener.outOfReach();
      if (hasCode(error, 'not-running')) this.#reported.clear();
      this.#failure = error;
      this.report(error);
    }
    if (this.#isClosed) return;
    if (this.summary !== before) this.#host.log.info(this.summary);
    if (tabs) this.#listener.listed(tabs, askedAt);
    this.#polledAt = askedAt;
    if (!this.#failure) this.#sawSocket = false;
    this.#schedule();
  }

  /** Keeps the transport, and so its open watches, if the choice is still the same. */
  async #choose(): Promise<Client> {
    const held = this.#client;
    try {
      const transport = await selectTransport(this.#options, this.#machine);
      if (this.#isClosed) throw notRunning();
      const client = transport.place === held?.transport.place ? held : new Client(transport);
      this.#client = client;
      return client;
    } catch (error) {
      this.#client = undefined;
      throw error;
    } finally {
      if (this.#client !== held) held?.transport.close();
    }
  }

  #schedule(): void {
    // A program that is not HRack's CLI may open a window each time it runs, so only the user retries it.
    if (this.#isClosed || hasCode(this.#failure, 'bad-executable')) return;
    const kind = this.#failure ? undefined : this.#client?.transport.kind;
    this.#isHurrying = this.#listener.isBusy();
    const delay = kind ? this.#timings[kind][this.#isHurrying ? 'busy' : 'calm'] : this.#timings.absent;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => ((await this.#isDue()) ? this.refresh() : this.#schedule()), delay);
    this.#timer.unref();
  }

  /** A failing CLI runs again rarely, or as soon as HRack's socket appears. */
  async #isDue(): Promise<boolean> {
    if (!this.#failure || this.#isInDoubt || this.#client?.transport.kind !== 'cli') return true;
    const sawSocket = this.#sawSocket;
    this.#sawSocket = (await findSocket(this.#machine)) !== undefined;
    return (this.#sawSocket && !sawSocket) || performance.now() - this.#polledAt >= this.#timings.absentCli;
  }
}
