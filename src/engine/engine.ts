import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError, Warning } from '../common/errors.ts';
import { language, t } from '../common/l10n.ts';
import type { Log } from '../common/log.ts';
import { isActive } from '../model/session.ts';
import { runOf } from '../model/task.ts';
import type { Release } from '../platform/release.ts';
import type { Method, ParamsOf, ResultOf } from '../protocol/engine.ts';
import type { ClosingReason, EngineEvent } from '../protocol/events.ts';
import { EngineClosing } from '../protocol/rpc.ts';
import { PROTOCOL_VERSION } from '../protocol/version.ts';
import type { AssemblyHost, Parts } from './assemble.ts';
import { assemble } from './assemble.ts';
import type { Handlers } from './client.ts';
import { Client } from './client.ts';
import { ClientFeed } from './client-feed.ts';
import { Editors } from './editors.ts';
import { Migration } from './migration/migration.ts';
import { changeHandlers } from './services/change-service.ts';
import { editorHandlers } from './services/editor-service.ts';
import { requestHandlers } from './services/request-service.ts';
import { sourceHandlers } from './services/source-service.ts';

/** Long enough for a slow reload, short enough to be gone within a minute. */
const LINGER_MS = 45_000;
/** How long a closing engine waits for the calls that it has begun, and then for its webhook. */
const WIND_DOWN_MS = 5000;
const MOST_UNHEARD_REPORTS = 10;

export interface EngineOptions extends Pick<AssemblyHost, 'home' | 'log' | 'env' | 'openServer'> {
  readonly release: Release;
  readonly lingerMs?: number;
}

/** Serves the clients, and decides when the engine's work is over. */
export class Engine {
  readonly #options: EngineOptions;
  readonly #stopListening: () => void;
  readonly #clients = new Set<Client>();
  readonly #calls = new Set<Promise<unknown>>();
  /** Failures that happened while no window was open. */
  readonly #unheard: EngineEvent[] = [];
  readonly #closed = Promise.withResolvers<void>();
  readonly closed = this.#closed.promise;
  #parts!: Parts;
  #migration!: Migration;
  #handlers!: Handlers;
  #linger?: NodeJS.Timeout;
  #isClosing = false;
  #isToBeReplaced = false;

  private constructor(options: EngineOptions, stopListening: () => void) {
    this.#options = options;
    this.#stopListening = stopListening;
  }

  static async start(options: EngineOptions, stopListening: () => void): Promise<Engine> {
    const engine = new Engine(options, stopListening);
    await engine.#start();
    return engine;
  }

  accept(socket: Socket): void {
    const client = new Client(socket, (method, params, caller) => this.#handle(method, params, caller));
    this.#clients.add(client);
    this.#review();
    void client.closed.then(() => {
      this.#clients.delete(client);
      client.feed?.dispose();
      if (client.editor) this.#followSettings();
      this.#parts.editors.noteDocuments();
      this.#review();
    });
  }

  /** Turns on a server go on, for the next engine to follow. With none, the engine's own server ends too. */
  async close(reason: ClosingReason): Promise<void> {
    if (this.#isClosing) return this.closed;
    this.#isClosing = true;
    clearTimeout(this.#linger);
    const { queue, tasks, changes, sources, webhook, settings, log } = this.#parts;
    const briefly = (work: Promise<unknown>) =>
      Promise.race([work, sleep(WIND_DOWN_MS, undefined, { ref: false })]);
    const endsServer = () =>
      reason !== 'replaced' && !this.#hasRunningTurn && !tasks.active.some((task) => runOf(task).sessionId);
    log.info(`The engine is closing: ${reason}.`);
    this.#broadcast({ type: 'closing', reason });
    // The sockets may close before a feed's next turn, and a window restarts an engine that gave no reason.
    for (const { feed } of this.#clients) feed?.flush();
    const steps = [
      () => briefly(Promise.allSettled(this.#calls)),
      () => this.#migration.close(),
      () => queue.close(),
      () => changes.whenCurrent().then(() => changes.dispose()),
      () => Promise.all([sources.hrack.dispose(), sources.opencode.close({ endsServer: endsServer() })]),
      () => Promise.all([settings.save(), briefly(webhook.whenIdle())]),
    ];
    for (const step of steps) await step().catch((error) => log.warn(`While closing: ${messageOf(error)}`));
    this.#stopListening();
    this.#closed.resolve();
  }

  async #start(): Promise<void> {
    const { release } = this.#options;
    const editors = new Editors(this.#clients);
    const parts = await assemble({
      ...this.#options,
      editors,
      log: this.#log(),
      report: (error) => this.#report(error),
    });
    const { tasks, queue, changes, sources } = parts;
    this.#parts = parts;
    this.#migration = new Migration(parts);
    this.#handlers = {
      hello: () => ({ protocol: PROTOCOL_VERSION, release, pid: process.pid, language }),
      shutdown: ({ reason }) => this.#shutDown(reason),
      join: (params, client) => this.#join(params, client),
      ...editorHandlers({ ...parts, onSettings: () => this.#followSettings() }),
      ...sourceHandlers({ ...parts, release }),
      ...requestHandlers(parts),
      ...changeHandlers(parts),
      ...parts.sessions.handlers,
      ...parts.taskService.handlers,
    };
    await tasks.load();
    changes.onWork(() => this.#broadcast({ type: 'worked' }));
    tasks.onChange(({ before, after }) => {
      if (before && after && runOf(before).state === runOf(after).state) return;
      // The queue has first to finish what it is doing.
      queueMicrotask(() => this.#review());
    });
    queue.recover();
    for (const task of tasks.active.filter((each) => runOf(each).sessionId))
      sources.awaitBeforeCurrent(sources.opencode.of(task.server).prepare(runOf(task).workdir));
    parts.log.info(`Patchbay ${release.version} is running as process ${process.pid}.`);
    this.#review();
  }

  async #handle(method: Method, params: never, client: Client): Promise<unknown> {
    if (this.#isClosing) throw new EngineClosing();
    const call = (async () => this.#handlers[method](params, client))();
    this.#calls.add(call);
    try {
      return await call;
    } catch (error) {
      if (!(error instanceof UserError))
        this.#parts.log.warn(`${method}: ${error instanceof Error ? error.stack : error}`);
      throw error;
    } finally {
      this.#calls.delete(call);
    }
  }

  async #join({ protocol, env, editor }: ParamsOf<'join'>, client: Client): Promise<void> {
    if (protocol !== PROTOCOL_VERSION)
      throw new UserError(
        t`Patchbay ${this.#options.release.version} is running, and this client is of another release. Update it, or reload the window.`,
      );
    const { store, rows, tasks, sessions, sources, log } = this.#parts;
    const loadInBackground = (rowId: string) =>
      void sessions
        .loadTurns(rowId, 'newest')
        .catch((error) => log.warn(`Could not load turns: ${messageOf(error)}`));
    client.env = env;
    client.feed?.dispose();
    client.feed = new ClientFeed({ sources: store, rows, tasks, loadInBackground }, (batch) =>
      client.deliver(batch),
    );
    if (!editor) return;
    client.editor = editor;
    await this.#handlers['editor.settings'](editor.settings, client);
    for (const report of this.#unheard.splice(0)) client.feed.push(report);
    sources.awaitBeforeCurrent(this.#migration.run(editor.storage, editor.settings.user));
  }

  #shutDown(reason: 'stopped' | 'replaced'): ResultOf<'shutdown'> {
    const { queue, tasks } = this.#parts;
    const isPutOff = reason === 'replaced' && queue.oneShotCount > 0;
    if (isPutOff) this.#isToBeReplaced = true;
    else setImmediate(() => void this.close(reason));
    return { isPutOff, unfinishedTasks: tasks.active.length - queue.oneShotCount };
  }

  #followSettings(): void {
    if (this.#isClosing) return;
    this.#broadcast({ type: 'windows', folders: this.#parts.editors.folders });
    this.#review();
    this.#parts.queue.advance();
  }

  /** Follows the servers that are in use, and begins to end once nothing needs the engine. */
  #review(): void {
    if (this.#isClosing) return;
    const { editors, settings, sources, tasks, queue } = this.#parts;
    if (this.#isToBeReplaced && queue.oneShotCount === 0) return void this.close('replaced');
    sources.opencode.follow([
      ...editors.states.map(({ settings: { user, folders } }) => ({
        server: user.server,
        folders: folders.map(({ path }) => path),
      })),
      ...[settings.user, ...tasks.active].map(({ server }) => ({ server, folders: [] })),
    ]);
    clearTimeout(this.#linger);
    if (this.#clients.size > 0 || queue.hasWork) return;
    this.#linger = setTimeout(
      () => (tasks.isSaved && !this.#hasRunningTurn ? this.close('ended') : this.#review()),
      this.#options.lingerMs ?? LINGER_MS,
    );
  }

  /** A conversation is no task, but its edits are recorded too, and it would end with the engine's own server. */
  get #hasRunningTurn(): boolean {
    return this.#parts.store.sessions.some(({ source, state }) => source === 'opencode' && isActive(state));
  }

  #log(): Log {
    const write = (level: 'info' | 'warn') => (message: string) => {
      this.#options.log[level](message);
      for (const { editor, feed } of this.#clients) if (editor) feed?.push({ type: 'log', level, message });
    };
    return { info: write('info'), warn: write('warn') };
  }

  #report(error: unknown): void {
    const event = {
      type: 'report',
      isWarning: error instanceof Warning,
      message: messageOf(error),
      remedies: error instanceof UserError ? error.remedies : [],
    } as const;
    this.#options.log.warn(event.message);
    this.#broadcast(event);
    if (this.#clients.values().some(({ editor }) => editor)) return;
    if (this.#unheard.push(event) > MOST_UNHEARD_REPORTS) this.#unheard.shift();
  }

  #broadcast(event: EngineEvent): void {
    for (const { feed } of this.#clients) feed?.push(event);
  }
}
