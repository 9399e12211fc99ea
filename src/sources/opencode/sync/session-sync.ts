import { existsSync } from 'node:fs';
import PQueue from 'p-queue';
import pRetry from 'p-retry';
import { messageOf } from '../../../common/errors.ts';
import type { Log } from '../../../common/log.ts';
import { folderKey } from '../../../common/paths.ts';
import { isActive } from '../../../model/session.ts';
import type { Connection } from '../connection/connection.ts';
import { userErrorOf } from '../connection/endpoint.ts';
import {
  mcpOf,
  type Paged,
  type Server,
  type SessionEvent,
  type SessionInfo,
  serverId,
  storeId,
} from '../server.ts';
import { Denials } from './denials.ts';
import { PolicyPrefetch } from './policy-prefetch.ts';
import { Reader } from './reader.ts';
import type { SessionCache } from './session-cache.ts';
import type { SessionEntry } from './sessions.ts';
import { ShellGuards } from './shell-guards.ts';
import { followShell } from './shell-output.ts';

const SESSIONS_PER_PAGE = 50;

/** Keeps what is known equal to the server, for as long as one connection lasts. */
export class SessionSync {
  readonly server: Server;
  readonly cache: SessionCache;
  readonly reader: Reader;
  readonly prefetch: PolicyPrefetch;
  readonly guards: ShellGuards;
  readonly denials = new Denials(this);
  readonly #signal: AbortSignal;
  readonly #log: Log;
  readonly #listings = new Map<string, Promise<void>>();
  readonly #older = new Map<string, Paged<SessionInfo>['older']>();
  readonly #outcomeReads = new PQueue({ concurrency: 2 });

  constructor(connection: Connection, cache: SessionCache, log: Log) {
    const { server, signal } = connection;
    this.server = server;
    this.guards = new ShellGuards(connection, cache.sessions);
    this.reader = new Reader(
      server,
      cache,
      this.guards,
      (work) => this.retryInBackground(work),
      () => this.denials.review(),
    );
    this.prefetch = new PolicyPrefetch(server, this.reader, this.guards);
    this.#signal = signal;
    this.cache = cache;
    this.#log = log;
  }

  /** Makes up for whatever happened while no events came. Loads no folder but these and busy ones. */
  async catchUp(own: readonly string[]): Promise<void> {
    const listed = new Set(own.map(folderKey));
    const readBusyFolders = async () => {
      const active = this.cache.sessions.all.filter(({ state }) => isActive(state));
      const busy = new Set([...(await this.server.busyFolders()), ...active.map(({ info }) => info.folder)]);
      const others = [...busy].filter((folder) => !listed.has(folderKey(folder)));
      await Promise.all(others.map((folder) => this.retryInBackground(() => this.#readActivity(folder))));
    };
    this.#listings.clear();
    await Promise.all([this.show(own), this.retryInBackground(readBusyFolders)]);
  }

  async show(folders: readonly string[]): Promise<void> {
    const existing = folders.filter((folder) => existsSync(folder));
    await Promise.all(existing.map((folder) => this.retryInBackground(() => this.list(folder))));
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
    if (page) this.#readLastOutcomes(await this.#adopt(folder, page));
  }

  apply(event: SessionEvent): void {
    const { sessions, turns, pendingRequests } = this.cache;
    const { sessionId } = event;
    if (this.cache.isKeptElsewhere(sessionId)) return;
    const entry = sessions.get(sessionId);
    switch (event.type) {
      case 'changed':
        this.retryInBackground(() =>
          event.info ? this.reader.adopt(event.info) : this.reader.fetch(sessionId),
        );
        break;
      case 'subagent':
        this.reader.expectSubagent(sessionId);
        this.retryInBackground(() => this.reader.fetch(sessionId));
        break;
      case 'deleted':
        if (entry) this.cache.noteDeleted(entry);
        break;
      case 'status': {
        if (entry && (isActive(entry.state) || entry.pendingPrompt)) entry.outcomeFromEvent ??= event.ending;
        const isNoNews = event.status === 'running' && entry?.state === 'working' && !entry.detail;
        // A turn that Patchbay began is already shown, and a reading now would delay its first words.
        if (entry?.pendingPrompt && event.status !== 'unsure') this.reader.readSoon(sessionId);
        else if (!isNoNews) this.retryInBackground(() => this.reader.read(sessionId));
        if (event.status === 'started')
          for (const pending of pendingRequests.all.filter(
            (each) => mcpOf(each) && !sessions.get(each.sessionId),
          ))
            this.retryInBackground(() => this.reader.requests.publish(pending));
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
        else this.retryInBackground(() => this.reader.read(sessionId));
        break;
      }
      case 'shell':
        followShell(this.server, this.cache, event, this.#signal).catch((error) =>
          this.#log.info(`A command’s output will show only with its result: ${messageOf(error)}`),
        );
        break;
      case 'asked':
        pendingRequests.open(event.pending);
        this.retryInBackground(() => this.reader.requests.publish(event.pending));
        break;
      case 'answered':
        pendingRequests.close(event.askId);
        break;
    }
    if (event.type !== 'append') this.denials.review();
  }

  /** Repeats work until it succeeds or the connection closes. Never rejects, so nobody has to wait for it. */
  async retryInBackground(work: () => Promise<unknown>): Promise<void> {
    const signal = this.#signal;
    // The clients also throw plain objects, which would not be retried.
    const attempt = () => work().catch((error) => Promise.reject(userErrorOf(error)));
    await pRetry(attempt, {
      retries: Infinity,
      minTimeout: 250,
      maxTimeout: 60_000,
      unref: true,
      signal,
      onFailedAttempt: ({ error, attemptNumber }) => {
        if (attemptNumber === 2) this.#log.warn(`${error.message} Trying again.`);
      },
    }).catch((error) => signal.aborted || this.#log.warn(`Gave up on OpenCode: ${messageOf(error)}`));
  }

  async #list(folder: string): Promise<void> {
    const before = new Map(this.#in(folder).map((entry) => [entry, entry.info.updatedAt]));
    const page = await this.server.sessions(folder, SESSIONS_PER_PAGE);
    const listed = await this.#adopt(folder, page);
    await this.#readActivity(folder);

    const reach = page.older ? (page.items.at(-1)?.updatedAt ?? 0) : 0;
    for (const [entry, updatedAt] of before) {
      const { id } = entry.info;
      if (updatedAt > reach && !listed.includes(entry)) this.retryInBackground(() => this.reader.fetch(id));
      else if (updatedAt !== entry.info.updatedAt && entry.state !== 'idle')
        this.retryInBackground(() => this.reader.read(id));
    }
    this.#readLastOutcomes(listed);
  }

  async #adopt(folder: string, page: Paged<SessionInfo>): Promise<SessionEntry[]> {
    const listed: SessionEntry[] = [];
    // A parent is older than its subagents, so taking the roots first saves fetching it.
    const rootsFirst = page.items.toSorted(
      (a, b) => Number(Boolean(a.parentId)) - Number(Boolean(b.parentId)),
    );
    for (const info of rootsFirst) {
      const entry = await this.reader.adopt(info);
      if (entry) listed.push(entry);
    }
    this.#older.set(folderKey(folder), page.older);
    this.cache.store.setHasOlderSessions(folder, Boolean(page.older));
    return listed;
  }

  #readLastOutcomes(listed: readonly SessionEntry[]): void {
    for (const entry of listed) {
      if (entry.state === 'idle' && entry.info.mark && !entry.info.parentId)
        this.retryInBackground(() => this.#outcomeReads.add(() => this.reader.readLastOutcome(entry)));
    }
  }

  async #readActivity(folder: string): Promise<void> {
    const { pendingRequests, store } = this.cache;
    const here = this.#in(folder);
    const before = pendingRequests.all.filter((pending) =>
      here.some(({ info }) => info.id === pending.sessionId),
    );
    const running = await this.server.running(folder);
    const waiting = running.size > 0 ? ((await this.server.pendingRequests(folder)) ?? before) : [];
    for (const { id } of before) if (!waiting.some((pending) => pending.id === id)) pendingRequests.close(id);
    for (const pending of waiting) pendingRequests.open(pending);

    const unsure = here.filter(
      ({ state, info }) => isActive(state) || state === 'interrupted' || store.isRetained(storeId(info.id)),
    );
    const ids = new Set([...running.keys(), ...unsure.map(({ info }) => info.id)]);
    await Promise.all([...ids].map((id) => this.reader.read(id)));
    // A session is at work while its subagents are.
    const roots = new Set(
      [...running.keys()].flatMap((id) => store.rootOf(storeId(id))?.id ?? []).map(serverId),
    );
    await Promise.all([...roots].filter((id) => !ids.has(id)).map((id) => this.reader.read(id)));
    await Promise.all(
      waiting.map((pending) => this.reader.requests.publish(pendingRequests.get(pending.id) ?? pending)),
    );
  }

  #in(folder: string): SessionEntry[] {
    const key = folderKey(folder);
    return this.cache.sessions.all.filter(({ info }) => folderKey(info.folder) === key);
  }
}
