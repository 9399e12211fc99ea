import { type Disposable, Emitter } from '../common/emitter.ts';
import { folderKey } from '../common/paths.ts';
import { ChangeSummaries } from './changes.ts';
import type { Request } from './request.ts';
import { isActive, type Session, type SessionState, type SourceId } from './session.ts';
import { Transcript } from './transcript.ts';

/** Beyond these, transcripts that are neither shown nor running are dropped and loaded again on demand. */
const SPARE_TRANSCRIPTS = 30;

/** The two ids differ when a placeholder gives way to the real session. */
export interface SessionChange {
  readonly before?: Session;
  readonly after?: Session;
}

/** All that is known about every agent. Sources write it and views read it. */
export class Store {
  readonly changes = new ChangeSummaries();
  readonly #sessions = new Map<string, Session>();
  readonly #requests = new Map<string, Request>();
  readonly #transcripts = new Map<string, Transcript>();
  readonly #successors = new Map<string, string>();
  readonly #hidden = new Set<string>();
  readonly #viewers = new Set<{ sessionId: string }>();
  readonly #withOlderSessions = new Map<string, SourceId>();

  readonly #sessionChanged = new Emitter<SessionChange>();
  readonly #requestsChanged = new Emitter();
  readonly #pagingChanged = new Emitter();
  readonly onSession = this.#sessionChanged.on;
  readonly onRequests = this.#requestsChanged.on;
  readonly onPaging = this.#pagingChanged.on;

  get sessions(): Session[] {
    return [...this.#sessions.values()];
  }

  /** Oldest first. */
  get requests(): Request[] {
    return [...this.#requests.values()];
  }

  session(id: string): Session | undefined {
    return this.#sessions.get(id);
  }

  /** For an id from a row or a button, which may still be that of a placeholder. */
  sessionOrSuccessor(id: string): Session | undefined {
    return this.session(id) ?? this.session(this.#successors.get(id) ?? '');
  }

  /** The id of the placeholder that a session took the place of, unless that is in use again. Or else its own. */
  firstIdOf(id: string): string {
    const placeholderId = this.#successors.entries().find(([, successor]) => successor === id)?.[0];
    return placeholderId && !this.#sessions.has(placeholderId) ? placeholderId : id;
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

  /** Keeps a session and its subagents out of the store, while another row stands for it. */
  hide(id: string): Disposable {
    this.#hidden.add(id);
    for (const each of this.sessions.filter((session) => this.rootOf(session.id)?.id === id))
      this.removeSession(each.id);
    return { dispose: () => void this.#hidden.delete(id) };
  }

  putSession(after: Session): void {
    if (this.#hidden.has(after.id) || this.#hidden.has(after.parentId ?? '')) return;
    const before = this.#sessions.get(after.id);
    if (JSON.stringify(before) === JSON.stringify(after)) return;
    this.#sessions.set(after.id, after);
    this.#sessionChanged.emit({ before, after });
  }

  /** Whatever showed the placeholder goes on to show its successor. */
  replaceSession(placeholderId: string, after: Session): void {
    const before = this.#sessions.get(placeholderId);
    this.#successors.set(placeholderId, after.id);
    this.#sessions.delete(placeholderId);
    this.#transcripts.delete(placeholderId);
    this.#sessionChanged.emit({ before, after });
  }

  removeSession(id: string): void {
    const before = this.#sessions.get(id);
    if (!before) return;
    for (const request of this.requestsUnder(id)) this.removeRequest(request.id);
    this.#successors.delete(this.firstIdOf(id));
    this.#sessions.delete(id);
    this.#transcripts.delete(id);
    this.#sessionChanged.emit({ before });
  }

  /** Put the session that asks, and its ancestors, first. */
  putRequest(request: Request): void {
    if (JSON.stringify(this.#requests.get(request.id)) === JSON.stringify(request)) return;
    this.#requests.set(request.id, request);
    this.#requestsChanged.emit();
  }

  removeRequest(id: string): void {
    if (this.#requests.delete(id)) this.#requestsChanged.emit();
  }

  sourceWithOlderSessions(folder: string): SourceId | undefined {
    return this.#withOlderSessions.get(folderKey(folder));
  }

  setHasOlderSessions(source: SourceId, folder: string, hasOlder: boolean): void {
    if (hasOlder) this.#withOlderSessions.set(folderKey(folder), source);
    else this.#withOlderSessions.delete(folderKey(folder));
    this.#pagingChanged.emit();
  }

  transcript(sessionId: string): Transcript {
    let transcript = this.#transcripts.get(sessionId);
    if (!transcript) {
      this.#dropSpareTranscripts();
      transcript = new Transcript();
      this.#transcripts.set(sessionId, transcript);
    }
    return transcript;
  }

  /** The turns that are in memory. Unlike `transcript`, it makes no other session's give way. */
  heldTurns(sessionId: string): Transcript['turns'] {
    return this.#transcripts.get(sessionId)?.turns ?? [];
  }

  /** Keeps a session's transcript in memory until disposed. */
  view(sessionId: string): Disposable {
    const viewer = { sessionId };
    this.#viewers.add(viewer);
    return { dispose: () => void this.#viewers.delete(viewer) };
  }

  isViewed(sessionId: string): boolean {
    return this.#viewers.values().some((viewer) => viewer.sessionId === sessionId);
  }

  #dropSpareTranscripts(): void {
    const isSpare = (id: string) => !this.isViewed(id) && !isActive(this.#sessions.get(id)?.state ?? 'idle');
    const spare = [...this.#transcripts.keys()].filter(isSpare);
    for (const id of spare.slice(0, -SPARE_TRANSCRIPTS)) this.#transcripts.delete(id);
  }
}
