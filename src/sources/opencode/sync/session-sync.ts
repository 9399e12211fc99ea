import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { folderKey } from '../../../common/paths.ts';
import { isActive } from '../../../model/session.ts';
import type { Log } from '../../source.ts';
import type { Connection } from '../connection/connection.ts';
import { problemOf } from '../connection/endpoint.ts';
import { Readiness } from './policy-prefetch.ts';
import {
  mcpOf,
  type Page,
  type Server,
  type SessionEvent,
  type SessionInfo,
  serverId,
  storeId,
} from '../server.ts';
import { Denials } from './denials.ts';
import type { Known } from './session-cache.ts';
import { Reader } from './reader.ts';
import type { Tracked } from './sessions.ts';
import { followShell } from './shell-output.ts';
import { ShellGuards } from './shell-guards.ts';

const SESSIONS_PER_PAGE = 50;

/** Keeps what is known equal to the server, for as long as one connection lasts. */
export class Mirror {
  readonly server: Server;
  readonly known: Known;
  readonly reader: Reader;
  readonly readiness: Readiness;
  readonly guards: ShellGuards;
  readonly denials = new Denials(this);
  readonly #signal: AbortSignal;
  readonly #log: Log;
  readonly #listings = new Map<string, Promise<void>>();
  readonly #older = new Map<string, Page<SessionInfo>['older']>();
  readonly #peeks = new PQueue({ concurrency: 2 });

  constructor(connection: Connection, known: Known, log: Log) {
    const { server, signal } = connection;
    this.server = server;
    this.guards = new ShellGuards(connection, known.sessions);
    this.reader = new Reader(
      server,
      known,
      this.guards,
      (work) => this.persist(work),
      () => this.denials.review(),
    );
    this.readiness = new Readiness(server, this.reader, this.guards);
    this.#signal = signal;
    this.known = known;
    this.#log = log;
  }

  /** Makes up for whatever happened while no events came. Loads no folder but these and busy ones. */
  catchUp(own: Iterable<string>): void {
    const listed = new Set([...own].map(folderKey));
    this.show(own);
    this.persist(async () => {
      const active = this.known.sessions.all.filter(({ state }) => isActive(state));
      const busy = new Set([...(await this.server.busyFolders()), ...active.map(({ info }) => info.folder)]);
      for (const folder of busy)
        if (!listed.has(folderKey(folder))) this.persist(() => this.#readActivity(folder));
    });
  }

  show(folders: Iterable<string>): void {
    for (const folder of folders) if (existsSync(folder)) this.persist(() => this.list(folder));
  }

  /** Lists a folder's newest sessions with their states and requests, once per connection. */
  list(folder: string): Promise<void> {
    const key = folderKey(folder);
    const listing = this.#listings.get(key) ?? this.#list(folder);
    this.#listings.set(key, listing);
    listing.catch(() => this.#listings.delete(key));
    return listing;
  }

  async listOlder(folder: string): Promise<void> {
    await this.list(folder);
    const page = await this.#older.get(folderKey(folder))?.();
    if (page) this.#peekAt(await this.#adopt(folder, page));
  }

  apply(event: SessionEvent): void {
    const { sessions, turns, asks } = this.known;
    const { sessionId } = event;
    const tracked = sessions.get(sessionId);
    switch (event.type) {
      case 'changed':
        this.persist(() => (event.info ? this.reader.adopt(event.info) : this.reader.fetch(sessionId)));
        break;
      case 'subagent':
        this.reader.expectSubagent(sessionId);
        this.persist(() => this.reader.fetch(sessionId));
        break;
      case 'deleted':
        if (tracked) this.known.forget(tracked);
        break;
      case 'status': {
        if (tracked && (isActive(tracked.state) || tracked.awaited)) tracked.hinted ??= event.ending;
        const isNoNews = event.status === 'running' && tracked?.state === 'working' && !tracked.detail;
        // A turn that this window began is already shown, and a reading now would delay its first words.
        if (tracked?.awaited && event.status !== 'unsure') this.reader.readSoon(sessionId);
        else if (!isNoNews) this.persist(() => this.reader.read(sessionId));
        if (event.status === 'started')
          for (const ask of asks.all.filter((each) => mcpOf(each) && !sessions.get(each.sessionId)))
            this.persist(() => this.reader.requests.raise(ask));
        break;
      }
      case 'prompt':
        turns.begin(sessionId, event.prompt);
        break;
      case 'part':
        turns.put(sessionId, event.part);
        break;
      case 'append':
        turns.append(sessionId, event.partId, event.text);
        break;
      case 'call': {
        const call = turns.call(sessionId, event.partId);
        if (call) turns.put(sessionId, event.update(call));
        else this.persist(() => this.reader.read(sessionId));
        break;
      }
      case 'shell':
        // Live output is a nicety: the whole of it comes with the result.
        followShell(this.server, this.known, event, this.#signal).catch(() => {});
        break;
      case 'asked':
        asks.open(event.ask);
        this.persist(() => this.reader.requests.raise(event.ask));
        break;
      case 'answered':
        asks.close(event.askId);
        break;
    }
    if (event.type !== 'append') this.denials.review();
  }

  /** Runs work that nobody waits for, until it succeeds or the connection closes. */
  persist(work: () => Promise<unknown>, attempt = 0): void {
    if (this.#signal.aborted) return;
    work().catch(async (error) => {
      await sleep(Math.min(250 * 2 ** attempt, 60_000), undefined, { ref: false });
      if (attempt === 1 && !this.#signal.aborted) this.#log.warn(`${problemOf(error).message} Trying again.`);
      this.persist(work, attempt + 1);
    });
  }

  async #list(folder: string): Promise<void> {
    const before = new Map(this.#in(folder).map((tracked) => [tracked, tracked.info.updatedAt]));
    const page = await this.server.sessions(folder, SESSIONS_PER_PAGE);
    const listed = await this.#adopt(folder, page);
    await this.#readActivity(folder);

    const reach = page.older ? (page.items.at(-1)?.updatedAt ?? 0) : 0;
    for (const [tracked, updatedAt] of before) {
      const { id } = tracked.info;
      if (updatedAt > reach && !listed.includes(tracked)) this.persist(() => this.reader.fetch(id));
      else if (updatedAt !== tracked.info.updatedAt && tracked.state !== 'idle')
        this.persist(() => this.reader.read(id));
    }
    this.#peekAt(listed);
  }

  async #adopt(folder: string, page: Page<SessionInfo>): Promise<Tracked[]> {
    const listed: Tracked[] = [];
    // A parent is older than its subagents, so taking the roots first saves fetching it.
    const rootsFirst = page.items.toSorted(
      (a, b) => Number(Boolean(a.parentId)) - Number(Boolean(b.parentId)),
    );
    for (const info of rootsFirst) listed.push(await this.reader.adopt(info));
    this.#older.set(folderKey(folder), page.older);
    this.known.store.setHasOlderSessions('opencode', folder, Boolean(page.older));
    return listed;
  }

  #peekAt(listed: readonly Tracked[]): void {
    for (const tracked of listed) {
      if (tracked.state === 'idle' && tracked.info.mark && !tracked.info.parentId)
        this.persist(() => this.#peeks.add(() => this.reader.peek(tracked)));
    }
  }

  async #readActivity(folder: string): Promise<void> {
    const { asks, store } = this.known;
    const here = this.#in(folder);
    const before = asks.all.filter((ask) => here.some(({ info }) => info.id === ask.sessionId));
    const running = await this.server.running(folder);
    const waiting = running.size > 0 ? ((await this.server.asks(folder)) ?? before) : [];
    for (const { id } of before) if (!waiting.some((ask) => ask.id === id)) asks.close(id);
    for (const ask of waiting) asks.open(ask);

    const unsure = here.filter(
      ({ state, info }) => isActive(state) || state === 'interrupted' || store.isViewed(storeId(info.id)),
    );
    const ids = new Set([...running.keys(), ...unsure.map(({ info }) => info.id)]);
    await Promise.all([...ids].map((id) => this.reader.read(id)));
    // A session is at work while its subagents are.
    const roots = new Set(
      [...running.keys()].flatMap((id) => store.rootOf(storeId(id))?.id ?? []).map(serverId),
    );
    await Promise.all([...roots].filter((id) => !ids.has(id)).map((id) => this.reader.read(id)));
    await Promise.all(waiting.map((ask) => this.reader.requests.raise(asks.get(ask.id) ?? ask)));
  }

  #in(folder: string): Tracked[] {
    const key = folderKey(folder);
    return this.known.sessions.all.filter(({ info }) => folderKey(info.folder) === key);
  }
}
