import { setTimeout as sleep } from 'node:timers/promises';
import type { Access } from '../../core/access.ts';
import { Problem } from '../../core/problem.ts';
import type { Reply, Request } from '../../core/request.ts';
import { isActive, type Session } from '../../core/session.ts';
import type { Source, SourceHost } from '../../core/source.ts';
import { keepLevel } from './access/keep-level.ts';
import { agentOf, type Policy, rulesOfLevel } from './access/level.ts';
import type { Connection } from './connection/connection.ts';
import { problemOf } from './connection/endpoint.ts';
import { Link } from './connection/link.ts';
import { Locator, type OpenCodeOptions } from './connection/locator.ts';
import { STOPPED } from './endings.ts';
import { realFolder, warm } from './folders.ts';
import { Known } from './mirror/known.ts';
import { Mirror } from './mirror/mirror.ts';
import { rowOf, type Tracked } from './mirror/sessions.ts';
import { serverId } from './server.ts';

export type { OpenCodeOptions };

export interface NewSession {
  folder: string;
  title?: string;
  access: Access;
  kind: 'task' | 'conversation';
}

/** How long the policy read alongside a new session serves for its first prompt. */
const FRESH_MS = 1000;

/** OpenCode's sessions, on a server of either generation. */
export class OpenCodeSource implements Source {
  readonly #host: SourceHost;
  readonly #known: Known;
  readonly #locator: Locator;
  readonly #link: Link<Mirror>;
  readonly #prepared = new Set<string>();
  readonly #freshPolicies = new WeakMap<Tracked, { policy: Policy; at: number }>();
  #watched: readonly string[] = [];
  /** Names the store of sessions that those known came from. */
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

  /** Shows these folders' sessions whenever a server is running. Starts nothing. */
  watch(folders: readonly string[]): void {
    this.#watched = folders;
    this.#link.current?.follower.show(folders);
    this.#link.watch();
  }

  /** Starts or joins the server, and makes the folder ready for a prompt. */
  async prepare(folder: string): Promise<void> {
    await this.#prepare(folder).catch(rethrow);
  }

  create({ folder: spelled, title, access, kind }: NewSession): Promise<Session> {
    return explained(async () => {
      const { mirror, folder, policy } = await this.#prepare(spelled);
      const mark = { version: 1, kind, access } as const;
      const agent = agentOf(policy);
      // These rules may be stale, but nothing runs under them before `send` has checked them.
      const draft = { folder, title, mark, agent, rules: rulesOfLevel(mark, policy, agent) };
      const [info, fresh] = await Promise.all([mirror.server.create(draft), mirror.server.policy(folder)]);
      const tracked = this.#known.sessions.put(info);
      tracked.turnId = null;
      this.#freshPolicies.set(tracked, { policy: fresh, at: Date.now() });
      return rowOf(tracked);
    });
  }

  send(session: Session, text: string): Promise<void> {
    return this.#on(session.id, async (mirror, tracked) => {
      await this.#readyForTurn(mirror, tracked);
      const awaited = { since: Date.now() };
      Object.assign(tracked, { awaited, hinted: undefined });
      try {
        await mirror.server.prompt(tracked.info, text);
      } catch (error) {
        tracked.awaited = undefined;
        throw error;
      }
      if (tracked.awaited === awaited) this.#known.sessions.setState(tracked, 'working');
      // The stream may have broken meanwhile, and then no event would ever end this turn.
      if (this.#link.current?.follower !== mirror) await this.#readOnNewConnection(tracked);
    });
  }

  async reply(request: Request, reply: Reply): Promise<'accepted' | 'already-answered'> {
    const { asks } = this.#known;
    const ask = asks.get(serverId(request.id));
    if (!ask) return 'already-answered';
    return this.#on(request.sessionId, async (mirror, { info }) => {
      const accepted = await mirror.server.answer(
        info,
        ask,
        reply.kind === 'always' ? { kind: 'allow' } : reply,
      );
      asks.close(ask.id);
      if (accepted && reply.kind === 'always' && ask.kind === 'permission') {
        asks.grant(ask);
        for (const sibling of asks.of(info.id)) mirror.persist(() => mirror.reader.raise(sibling));
      }
      return accepted ? 'accepted' : 'already-answered';
    });
  }

  stop(session: Session): Promise<void> {
    return this.#on(session.id, (mirror, tracked) => this.#stop(mirror, tracked));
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
      if (isActive(tracked.state)) await this.#stop(mirror, tracked);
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
    const folder = await realFolder(spelled);
    const mirror = await this.#link.chosen();
    const policy = await warm(mirror, folder);
    this.#prepared.add(folder);
    return { mirror, folder, policy };
  }

  /** Learns the last turn, to tell the next one from it, and renews the rules of the session's level. */
  async #readyForTurn({ server, reader }: Mirror, tracked: Tracked): Promise<void> {
    const { id, folder, mark } = tracked.info;
    const fresh = this.#freshPolicies.get(tracked);
    this.#freshPolicies.delete(tracked);
    let policy = fresh && Date.now() - fresh.at < FRESH_MS ? fresh.policy : undefined;
    if (!policy) {
      await realFolder(folder);
      [policy] = await Promise.all([mark && server.policy(folder), reader.read(id), reader.fetch(id)]);
    }
    const caveat = mark && policy && (await keepLevel(server, tracked.info, mark, policy));
    if (caveat) this.#known.turns.announce(id, caveat);
  }

  async #readOnNewConnection({ info }: Tracked): Promise<void> {
    const mirror = await this.#link.any().catch(() => this.#known.interruptAll());
    mirror?.persist(() => mirror.reader.read(info.id));
  }

  async #stop({ server, reader }: Mirror, tracked: Tracked): Promise<void> {
    // Stopping a turn that has yet to begin would do nothing, and it would begin all the same.
    while (tracked.awaited) await Promise.all([reader.read(tracked.info.id), sleep(20)]);
    const family = this.#known.sessions
      .family(tracked)
      .filter((each) => each === tracked || isActive(each.state));
    for (const each of family) each.hinted = STOPPED;
    await server.stop(family.map(({ info }) => info));
    await Promise.all(family.map(({ info }) => reader.read(info.id)));
  }

  #on<T>(sessionId: string, command: (mirror: Mirror, tracked: Tracked) => Promise<T>): Promise<T> {
    return explained(async () => {
      const mirror = await this.#link.any();
      const tracked = await mirror.reader.find(serverId(sessionId));
      if (!tracked) throw new Problem('OpenCode no longer has this session.');
      return command(mirror, tracked);
    });
  }
}

function rethrow(error: unknown): never {
  throw problemOf(error);
}

const explained = <T>(command: () => Promise<T>): Promise<T> => command().catch(rethrow);
