import { Emitter } from '../common/emitter.ts';
import { folderKey } from '../common/paths.ts';
import type { ChangeSummary } from './changes.ts';
import type { Request } from './request.ts';
import type { Session, SessionState } from './session.ts';

/** The two ids differ when a new session gives way to the real one. */
export interface SessionChange {
  readonly before?: Session;
  readonly after?: Session;
}

/** Sessions, their requests and the counts of their edits. The engine has one, and each client a copy. */
export class Store {
  readonly #sessions = new Map<string, Session>();
  readonly #requests = new Map<string, Request>();
  readonly #summaries = new Map<string, ChangeSummary>();
  readonly #withOlderSessions = new Set<string>();

  readonly #sessionChanged = new Emitter<SessionChange>();
  readonly #requestsChanged = new Emitter();
  readonly #summaryChanged = new Emitter<string>();
  readonly #pagingChanged = new Emitter();
  readonly onSession = this.#sessionChanged.on;
  readonly onRequests = this.#requestsChanged.on;
  readonly onSummary = this.#summaryChanged.on;
  readonly onPaging = this.#pagingChanged.on;

  get sessions(): Session[] {
    return [...this.#sessions.values()];
  }

  /** Oldest first. */
  get requests(): Request[] {
    return [...this.#requests.values()];
  }

  /** By root session. */
  get summaries(): ReadonlyMap<string, ChangeSummary> {
    return this.#summaries;
  }

  get foldersWithOlderSessions(): string[] {
    return [...this.#withOlderSessions];
  }

  session(id: string): Session | undefined {
    return this.#sessions.get(id);
  }

  request(id: string): Request | undefined {
    return this.#requests.get(id);
  }

  /** The session itself, then its parent, and so on up to the root. */
  lineage(id: string): Session[] {
    const session = this.#sessions.get(id);
    if (!session) return [];
    return [session, ...(session.parentId ? this.lineage(session.parentId) : [])];
  }

  rootOf(id: string): Session | undefined {
    return this.lineage(id).at(-1);
  }

  /** The subagents of a session at every depth, each after its parent. */
  descendantsOf(id: string): Session[] {
    const children = this.sessions.filter(({ parentId }) => parentId === id);
    return children.flatMap((child) => [child, ...this.descendantsOf(child.id)]);
  }

  /** The session's own requests and those of its subagents. */
  requestsUnder(id: string): Request[] {
    return this.requests.filter((request) =>
      this.lineage(request.sessionId).some((asker) => asker.id === id),
    );
  }

  /** A session needs you while it or any of its subagents has a request, whatever its source calls it. */
  stateOf(session: Session): SessionState {
    return this.requestsUnder(session.id).length > 0 ? 'needs-you' : session.state;
  }

  hasOlderSessions(folder: string): boolean {
    return this.#withOlderSessions.has(folderKey(folder));
  }

  putSession(after: Session): void {
    const before = this.#sessions.get(after.id);
    if (isSame(before, after)) return;
    this.#sessions.set(after.id, after);
    this.#sessionChanged.emit({ before, after });
  }

  /** Whatever showed the new session goes on to show the real one, which is in the store already. */
  replaceSession(newSessionId: string, after: Session): void {
    const before = this.#sessions.get(newSessionId);
    this.#sessions.delete(newSessionId);
    this.#sessionChanged.emit({ before, after });
  }

  removeSession(id: string): void {
    const before = this.#sessions.get(id);
    if (!before) return;
    for (const request of this.requestsUnder(id)) this.removeRequest(request.id);
    this.#sessions.delete(id);
    this.#sessionChanged.emit({ before });
    this.putSummary(id, undefined);
  }

  /** Put the session that asks, and its ancestors, first. */
  putRequest(request: Request): void {
    if (isSame(this.#requests.get(request.id), request)) return;
    this.#requests.set(request.id, request);
    this.#requestsChanged.emit();
  }

  removeRequest(id: string): void {
    if (this.#requests.delete(id)) this.#requestsChanged.emit();
  }

  /** Makes these the only requests. */
  setRequests(requests: readonly Request[]): void {
    const ids = new Set(requests.map(({ id }) => id));
    for (const { id } of this.requests) if (!ids.has(id)) this.removeRequest(id);
    for (const request of requests) this.putRequest(request);
  }

  putSummary(sessionId: string, summary: ChangeSummary | undefined): void {
    if (summary === this.#summaries.get(sessionId)) return;
    if (summary) this.#summaries.set(sessionId, summary);
    else this.#summaries.delete(sessionId);
    this.#summaryChanged.emit(sessionId);
  }

  setHasOlderSessions(folder: string, hasOlder: boolean): void {
    if (hasOlder === this.hasOlderSessions(folder)) return;
    if (hasOlder) this.#withOlderSessions.add(folderKey(folder));
    else this.#withOlderSessions.delete(folderKey(folder));
    this.#pagingChanged.emit();
  }

  setFoldersWithOlderSessions(folders: readonly string[]): void {
    for (const folder of [...this.foldersWithOlderSessions, ...folders])
      this.setHasOlderSessions(folder, folders.includes(folder));
  }
}

const isSame = (a: unknown, b: unknown) => a === b || JSON.stringify(a) === JSON.stringify(b);
