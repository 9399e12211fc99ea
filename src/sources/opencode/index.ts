import type { Subscribe } from '../../common/emitter.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { folderKey } from '../../common/paths.ts';
import type { Catalog } from '../../model/catalog.ts';
import type { Extras } from '../../model/message.ts';
import type { Reply } from '../../model/reply.ts';
import type { Request } from '../../model/request.ts';
import { isActive, type Session } from '../../model/session.ts';
import type { Source, SourceHost } from '../source.ts';
import { configErrorOf } from './connection/config-error.ts';
import type { Connection } from './connection/connection.ts';
import { userErrorOf } from './connection/endpoint.ts';
import { Locator, type OpenCodeOptions } from './connection/locator.ts';
import { ServerConnector } from './connection/server-connector.ts';
import { answer, compact, create, fork, type NewSession, send } from './operations.ts';
import { realFolder } from './real-folder.ts';
import { serverId } from './server.ts';
import { stop } from './stop.ts';
import { SessionCache } from './sync/session-cache.ts';
import { SessionSync } from './sync/session-sync.ts';
import { type SessionEntry, toSession } from './sync/sessions.ts';
import { catalogOf, NoModel, warm } from './warm-up.ts';

export type { NewSession, OpenCodeOptions };

export class SessionGone extends UserError {
  constructor() {
    super(t`OpenCode no longer has this session.`);
  }
}

type SessionRef = Pick<Session, 'id'>;

/** OpenCode's sessions, on a server of either generation. */
export class OpenCodeSource implements Source {
  readonly #host: SourceHost;
  readonly #cache: SessionCache;
  readonly #locator: Locator;
  readonly #connector: ServerConnector<SessionSync>;
  readonly #prepared = new Set<string>();
  #watched: readonly string[] = [];
  /** Where the known sessions came from. A restarted server has the same ones, and another server does not. */
  #origin?: string;
  #caughtUp?: Promise<unknown>;
  readonly #claim: (sessionId: string) => void;
  readonly onDeleted: Subscribe<string>;

  /** `claim` makes the engine's other OpenCode sources let go of a session. */
  constructor(host: SourceHost, options: OpenCodeOptions, claim: (sessionId: string) => void = () => {}) {
    this.#host = host;
    this.#cache = new SessionCache(host.store);
    this.#claim = claim;
    this.onDeleted = this.#cache.onDeleted;
    this.#locator = new Locator(host, options);
    this.#connector = new ServerConnector(host, this.#locator, {
      connected: (connection) => this.#follow(connection),
      lost: () => this.#cache.interruptAll(),
    });
  }

  /** While this is false, a command would start a server. */
  get isConnected(): boolean {
    return this.#connector.current !== undefined;
  }

  get usesManagedServer(): boolean {
    return this.#connector.current?.connection.endpoint.kind === 'managed';
  }

  /** The 2.x service takes up the turns that a crash cut off, as it starts again. */
  get resumesTurns(): boolean {
    return this.#origin === '2' && this.#locator.shouldRestart({ kind: 'service', url: '' });
  }

  /** Whether a session that Patchbay started is at work on this server. */
  get hasOwnWork(): boolean {
    return this.#cache.sessions.all.some(({ state, info }) => info.mark && isActive(state));
  }

  has(sessionId: string): boolean {
    return this.#cache.sessions.get(serverId(sessionId)) !== undefined;
  }

  hasSessionIn(folder: string): boolean {
    return this.#cache.sessions.all.some(({ info }) => folderKey(info.folder) === folderKey(folder));
  }

  /** Takes a session out of the store, or all of them, for another source to list. */
  release(sessionId?: string): void {
    const entry = sessionId === undefined ? undefined : this.#cache.sessions.get(serverId(sessionId));
    if (entry) this.#cache.forget(entry);
    else if (sessionId === undefined) this.#cache.forgetAll();
  }

  /** Resolves once the store has what a running server has. */
  async whenCurrent(): Promise<void> {
    await this.#connector.whenSettled();
    await this.#caughtUp;
  }

  /** Lists the sessions again, with those that another source has released. */
  relist(): void {
    this.#caughtUp = this.#connector.current?.sink.catchUp(this.#folders);
  }

  /** Shows these folders' sessions whenever a server is running. Starts nothing. */
  watch(folders: readonly string[]): void {
    const added = folders.filter((folder) => !this.#watched.includes(folder));
    this.#watched = folders;
    const showing = this.#connector.current?.sink.show(added);
    if (added.length > 0) this.#caughtUp = Promise.all([this.#caughtUp, showing]);
    this.#connector.watch();
  }

  /** Starts or joins the server, and makes the folder ready for a prompt. */
  async prepare(folder: string): Promise<void> {
    await explained(() => this.#prepare(folder));
  }

  /** The user is typing a task for a folder that may have been prepared. Starts nothing. */
  anticipateTask(folder: string): void {
    if (this.#prepared.has(folder)) this.#connector.current?.sink.prefetch.readAhead(folder);
  }

  create(session: NewSession): Promise<Session> {
    return explained(async () => {
      const { sync, folder } = await this.#prepare(session.folder);
      return toSession(await create(sync, { ...session, folder }, this.#claim));
    });
  }

  catalog(folder: string): Promise<Catalog> {
    return explained(async () => catalogOf(await this.#connector.any(), await realFolder(folder)));
  }

  send(session: SessionRef, text: string, extras: Extras = {}): Promise<void> {
    return this.#begin(session, (sync, entry) => send(sync, entry, text, extras));
  }

  anticipate({ id }: SessionRef): void {
    const [sync, entry] = [this.#connector.current?.sink, this.#cache.sessions.get(serverId(id))];
    if (sync && entry && !isActive(entry.state)) sync.prefetch.readAhead(entry);
  }

  /** Reaches the model at its next step, or else with the next prompt. Shows as a notice in the turn. */
  tellAgent(session: SessionRef, text: string): Promise<void> {
    return this.#on(session.id, async ({ server, reader }, { info }) => {
      await server.tell(info, { text });
      await reader.read(info.id);
    });
  }

  compact(session: SessionRef): Promise<void> {
    return this.#begin(session, compact);
  }

  /** With `taskId`, the fork is that task's session and no conversation. */
  fork(session: SessionRef, lastTurnId?: string, taskId?: string): Promise<Session> {
    return this.#on(session.id, async (sync, entry) =>
      toSession(await fork(sync, entry, { lastTurnId, taskId })),
    );
  }

  async reply(request: Request, reply: Reply): Promise<'accepted' | 'already-answered'> {
    const pending = this.#cache.pendingRequests.get(serverId(request.id));
    const accepted =
      pending && (await this.#on(request.sessionId, (sync, entry) => answer(sync, entry, pending, reply)));
    return accepted ? 'accepted' : 'already-answered';
  }

  stop(session: SessionRef): Promise<void> {
    return this.#on(session.id, stop);
  }

  loadTurns(session: SessionRef, page: 'newest' | 'older'): Promise<void> {
    return this.#on(session.id, (sync, { info }) =>
      page === 'older' && this.#cache.turns.canPage(info.id)
        ? this.#cache.turns.loadOlder(info.id)
        : sync.reader.read(info.id),
    );
  }

  loadOlderSessions(folder: string): Promise<void> {
    return explained(async () => (await this.#connector.any()).listOlder(await realFolder(folder)));
  }

  rename(session: SessionRef, title: string): Promise<void> {
    return this.#on(session.id, async (sync, { info }) => {
      await sync.server.rename(info, title);
      await sync.reader.fetch(info.id);
    });
  }

  remove(session: SessionRef): Promise<void> {
    return this.#on(session.id, async (sync, entry) => {
      if (isActive(entry.state)) await stop(sync, entry);
      await sync.server.remove(entry.info);
      this.#cache.noteDeleted(entry);
    });
  }

  /** Looks for the server anew, after a change of settings or repeated failures. */
  reconnect(): Promise<void> {
    return explained(() => this.#connector.reset());
  }

  async diagnose(): Promise<string[]> {
    const connection = this.#connector.current?.connection;
    const server =
      connection &&
      `OpenCode ${connection.version} at ${connection.endpoint.url} (${connection.endpoint.kind})`;
    return [...(await this.#locator.diagnose()), `Connected to: ${server ?? 'nothing'}`];
  }

  /** Leaves every turn running, for the next engine. */
  dispose(): Promise<void> {
    return this.#connector.dispose();
  }

  #follow(connection: Connection): SessionSync {
    const { generation, endpoint } = connection;
    const origin = endpoint.kind === 'url' ? `${generation} ${endpoint.url}` : `${generation}`;
    if (origin !== this.#origin) this.#cache.forgetAll();
    this.#origin = origin;
    this.#cache.turns.forgetPages();
    const sync = new SessionSync(connection, this.#cache, this.#host.log);
    this.#caughtUp = sync.catchUp(this.#folders);
    return sync;
  }

  get #folders(): string[] {
    return [...new Set([...this.#watched, ...this.#prepared])];
  }

  async #prepare(spelled: string) {
    return this.#warm(spelled).catch(async (error) => {
      await this.#restartIfMended(error);
      return this.#warm(spelled);
    });
  }

  /** 1.x repeats a folder's configuration error until it restarts, even once the file is mended. */
  async #restartIfMended(error: unknown): Promise<void> {
    const problem = configErrorOf(error);
    const { endpoint, server } = this.#connector.current?.connection ?? {};
    const startedAt = endpoint?.startedAt;
    if (!problem || !startedAt || !(await problem.isFileNewerThan(startedAt))) throw error;
    if (await server?.hasRunningTurn?.(startedAt))
      throw new UserError(
        t`${problem.message}. If you have mended it, try again once no OpenCode turn is running.`,
        'show-log',
      );
    await this.#connector.retire();
  }

  async #warm(spelled: string) {
    const folder = await realFolder(spelled);
    const sync = await this.#connector.chosen();
    await warm(sync, folder).catch(async (error) => {
      // 1.x reads the user's configuration file only as it starts, and they are about to change that file.
      if (error instanceof NoModel && error.isServerUnused) await this.#connector.retire();
      throw error;
    });
    this.#prepared.add(folder);
    return { sync, folder };
  }

  #begin(
    session: SessionRef,
    beginTurn: (sync: SessionSync, entry: SessionEntry) => Promise<void>,
  ): Promise<void> {
    return this.#on(session.id, async (sync, entry) => {
      await beginTurn(sync, entry);
      if (this.#connector.current?.sink === sync) return;
      // The stream broke meanwhile, so the events that would end this turn may never come.
      const next = await this.#connector.any().catch(() => this.#cache.interruptAll());
      next?.retryInBackground(() => next.reader.read(entry.info.id));
    });
  }

  #on<T>(sessionId: string, command: (sync: SessionSync, entry: SessionEntry) => Promise<T>): Promise<T> {
    return explained(async () => {
      const sync = await this.#connector.any();
      const entry = await sync.reader.find(serverId(sessionId));
      if (!entry) throw new SessionGone();
      return command(sync, entry);
    });
  }
}

const explained = <T>(command: () => Promise<T>): Promise<T> =>
  command().catch((error) => Promise.reject(userErrorOf(error)));
