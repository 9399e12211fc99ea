import type { Catalog } from '../../model/catalog.ts';
import { t } from '../../common/l10n.ts';
import { Problem } from '../../common/errors.ts';
import type { Reply, Request } from '../../model/request.ts';
import { isActive, type Session } from '../../model/session.ts';
import type { Extras, Source, SourceHost } from '../source.ts';
import { answer, compact, create, fork, type NewSession, send } from './operations.ts';
import { configProblemOf } from './connection/config-error.ts';
import type { Connection } from './connection/connection.ts';
import { problemOf } from './connection/endpoint.ts';
import { Link } from './connection/server-connector.ts';
import { Locator, type OpenCodeOptions } from './connection/locator.ts';
import { catalogOf, NoModel, realFolder, warm } from './warm-up.ts';
import { Known } from './sync/session-cache.ts';
import { Mirror } from './sync/session-sync.ts';
import { rowOf, type Tracked } from './sync/sessions.ts';
import { serverId } from './server.ts';
import { stop } from './stop.ts';

export type { NewSession, OpenCodeOptions };

/** OpenCode's sessions, on a server of either generation. */
export class OpenCodeSource implements Source {
  readonly #host: SourceHost;
  readonly #known: Known;
  readonly #locator: Locator;
  readonly #link: Link<Mirror>;
  readonly #prepared = new Set<string>();
  #watched: readonly string[] = [];
  /** Where the known sessions came from. A restarted server has the same ones, and another server does not. */
  #origin?: string;

  constructor(host: SourceHost, options: OpenCodeOptions) {
    this.#host = host;
    this.#known = new Known(host.store);
    this.#locator = new Locator(host, options);
    this.#link = new Link(host, this.#locator, {
      connected: (connection) => this.#mirror(connection),
      lost: () => this.#known.interruptAll(),
    });
  }

  /** While this is false, a command would start a server. */
  get isConnected(): boolean {
    return this.#link.current !== undefined;
  }

  /** Shows these folders' sessions whenever a server is running. Starts nothing. */
  watch(folders: readonly string[]): void {
    this.#watched = folders;
    this.#link.current?.follower.show(folders);
    this.#link.watch();
  }

  /** Starts or joins the server, and makes the folder ready for a prompt. */
  async prepare(folder: string): Promise<void> {
    await explained(() => this.#prepare(folder));
  }

  /** The user is typing a task for a folder that may have been prepared. Starts nothing. */
  anticipateTask(folder: string): void {
    if (this.#prepared.has(folder)) this.#link.current?.follower.readiness.readAhead(folder);
  }

  create(session: NewSession): Promise<Session> {
    return explained(async () => {
      const { mirror, folder } = await this.#prepare(session.folder);
      return rowOf(await create(mirror, { ...session, folder }));
    });
  }

  catalog(folder: string): Promise<Catalog> {
    return explained(async () => catalogOf(await this.#link.any(), await realFolder(folder)));
  }

  send(session: Session, text: string, extras: Extras = {}): Promise<void> {
    return this.#begin(session, (mirror, tracked) => send(mirror, tracked, text, extras));
  }

  anticipate({ id }: Session): void {
    const [mirror, tracked] = [this.#link.current?.follower, this.#known.sessions.get(serverId(id))];
    if (mirror && tracked && !isActive(tracked.state)) mirror.readiness.readAhead(tracked);
  }

  /** Reaches the model at its next step, or else with the next prompt. Shows as a notice in the turn. */
  tellAgent(session: Session, text: string): Promise<void> {
    return this.#on(session.id, async ({ server, reader }, { info }) => {
      await server.tell(info, { text });
      await reader.read(info.id);
    });
  }

  compact(session: Session): Promise<void> {
    return this.#begin(session, compact);
  }

  fork(session: Session, turnId?: string): Promise<Session> {
    return this.#on(session.id, async (mirror, tracked) => rowOf(await fork(mirror, tracked, turnId)));
  }

  async reply(request: Request, reply: Reply): Promise<'accepted' | 'already-answered'> {
    const ask = this.#known.asks.get(serverId(request.id));
    const accepted =
      ask && (await this.#on(request.sessionId, (mirror, tracked) => answer(mirror, tracked, ask, reply)));
    return accepted ? 'accepted' : 'already-answered';
  }

  stop(session: Session): Promise<void> {
    return this.#on(session.id, stop);
  }

  loadTurns(session: Session, page: 'newest' | 'older'): Promise<void> {
    return this.#on(session.id, (mirror, { info }) =>
      page === 'older' && this.#known.turns.canPage(info.id)
        ? this.#known.turns.loadOlder(info.id)
        : mirror.reader.read(info.id),
    );
  }

  loadOlderSessions(folder: string): Promise<void> {
    return explained(async () => (await this.#link.any()).listOlder(await realFolder(folder)));
  }

  rename(session: Session, title: string): Promise<void> {
    return this.#on(session.id, async (mirror, { info }) => {
      await mirror.server.rename(info, title);
      await mirror.reader.fetch(info.id);
    });
  }

  remove(session: Session): Promise<void> {
    return this.#on(session.id, async (mirror, tracked) => {
      if (isActive(tracked.state)) await stop(mirror, tracked);
      await mirror.server.remove(tracked.info);
      this.#known.forget(tracked);
    });
  }

  /** Looks for the server anew, after a change of settings or repeated failures. */
  reconnect(): Promise<void> {
    return explained(() => this.#link.reset());
  }

  async diagnose(): Promise<string[]> {
    const connection = this.#link.current?.connection;
    const server =
      connection &&
      `OpenCode ${connection.version} at ${connection.endpoint.url} (${connection.endpoint.kind})`;
    return [...(await this.#locator.diagnose()), `Connected to: ${server ?? 'nothing'}`];
  }

  /** Leaves every turn running: this may be a reload. */
  dispose(): Promise<void> {
    return this.#link.dispose();
  }

  #mirror(connection: Connection): Mirror {
    const { generation, endpoint } = connection;
    const origin = endpoint.kind === 'url' ? `${generation} ${endpoint.url}` : `${generation}`;
    if (origin !== this.#origin) this.#known.forgetAll();
    this.#origin = origin;
    this.#known.turns.forgetPages();
    const mirror = new Mirror(connection, this.#known, this.#host.log);
    mirror.catchUp([...new Set([...this.#watched, ...this.#prepared])]);
    return mirror;
  }

  async #prepare(spelled: string) {
    return this.#warm(spelled).catch(async (error) => {
      await this.#restartIfMended(error);
      return this.#warm(spelled);
    });
  }

  /** 1.x repeats a folder's configuration error until it restarts, even once the file is mended. */
  async #restartIfMended(error: unknown): Promise<void> {
    const problem = configProblemOf(error);
    const { endpoint, server } = this.#link.current?.connection ?? {};
    const startedAt = endpoint?.startedAt;
    if (!problem || !startedAt || !(await problem.isFileNewerThan(startedAt))) throw error;
    if (await server?.hasRunningTurn?.(startedAt))
      throw new Problem(
        t`${problem.message}. If you have mended it, try again once no OpenCode turn is running.`,
        'show-log',
      );
    await this.#link.retire();
  }

  async #warm(spelled: string) {
    const folder = await realFolder(spelled);
    const mirror = await this.#link.chosen();
    await warm(mirror, folder).catch(async (error) => {
      // 1.x reads the user's configuration file only as it starts, and they are about to change that file.
      if (error instanceof NoModel && error.isServerUnused) await this.#link.retire();
      throw error;
    });
    this.#prepared.add(folder);
    return { mirror, folder };
  }

  #begin(session: Session, beginTurn: (mirror: Mirror, tracked: Tracked) => Promise<void>): Promise<void> {
    return this.#on(session.id, async (mirror, tracked) => {
      await beginTurn(mirror, tracked);
      if (this.#link.current?.follower === mirror) return;
      // The stream broke meanwhile, so the events that would end this turn may never come.
      const next = await this.#link.any().catch(() => this.#known.interruptAll());
      next?.persist(() => next.reader.read(tracked.info.id));
    });
  }

  #on<T>(sessionId: string, command: (mirror: Mirror, tracked: Tracked) => Promise<T>): Promise<T> {
    return explained(async () => {
      const mirror = await this.#link.any();
      const tracked = await mirror.reader.find(serverId(sessionId));
      if (!tracked) throw new Problem(t`OpenCode no longer has this session.`);
      return command(mirror, tracked);
    });
  }
}

const explained = <T>(command: () => Promise<T>): Promise<T> =>
  command().catch((error) => Promise.reject(problemOf(error)));
