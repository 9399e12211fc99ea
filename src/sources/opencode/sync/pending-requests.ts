import { LRUCache } from 'lru-cache';
import { matches } from '../../../access/rules.ts';
import type { SourceStore } from '../../../model/source-store.ts';
import type { Denial } from '../server.ts';
import { mcpOf, type PendingPermission, type PendingRequest, storeId } from '../server.ts';
import { isGrantable } from './describe-request.ts';

/** Enough to outlast any list or event that is still on its way. */
const REMEMBERED = 1000;

/** The requests that wait on the server, and what the user has allowed for good. */
export class PendingRequests {
  readonly #store: SourceStore;
  readonly #waiting = new Map<string, PendingRequest>();
  readonly #closed = new LRUCache<string, true>({ max: REMEMBERED });
  readonly #denials = new Map<string, Denial>();
  /** The tool calls that requests were for. */
  readonly #calls = new LRUCache<string, true>({ max: REMEMBERED });
  readonly #granted = new Map<string, PendingPermission[]>();

  constructor(store: SourceStore) {
    this.#store = store;
  }

  get all(): PendingRequest[] {
    return [...this.#waiting.values()];
  }

  get(id: string): PendingRequest | undefined {
    return this.#waiting.get(id);
  }

  of(sessionId: string): PendingRequest[] {
    return this.all.filter((pending) => pending.sessionId === sessionId);
  }

  open(pending: PendingRequest): void {
    // An MCP server's question keeps the session that it was given.
    if (this.#closed.has(pending.id) || (mcpOf(pending) && this.#waiting.has(pending.id))) return;
    this.#waiting.set(pending.id, pending);
    if (pending.callId) this.#calls.set(pending.callId, true);
  }

  move(pending: PendingRequest, sessionId: string): PendingRequest {
    const moved = { ...pending, sessionId };
    this.#store.removeRequest(storeId(pending.id));
    if (this.#waiting.has(pending.id)) this.#waiting.set(pending.id, moved);
    return moved;
  }

  wasAskedAbout(callId: string): boolean {
    return this.#calls.has(callId);
  }

  /** The user's denial of a request that still waits on the server. */
  denial(id: string): Denial | undefined {
    return this.#denials.get(id);
  }

  get denied(): PendingRequest[] {
    return [...this.#denials.keys()].flatMap((id) => this.#waiting.get(id) ?? []);
  }

  /** The request is answered as far as the user can see. */
  deny(denial: Denial): void {
    if (this.#closed.has(denial.askId)) return;
    this.#denials.set(denial.askId, denial);
    this.#store.removeRequest(storeId(denial.askId));
  }

  forgetDenial(id: string): void {
    this.#denials.delete(id);
  }

  /** For good: a late list or event cannot bring it back. */
  close(id: string): void {
    this.#closed.set(id, true);
    this.forgetDenial(id);
    this.withdraw(id);
  }

  /** Until the server lists it again. */
  withdraw(id: string): void {
    this.#waiting.delete(id);
    this.#store.removeRequest(storeId(id));
  }

  /**
   * Kept here because OpenCode's own "Always" would also silence other sessions, and on 1.x beat denies.
   * Returns the other waiting requests that it covers, which the user is no longer shown.
   */
  grant(pending: PendingPermission): PendingRequest[] {
    this.#granted.set(pending.sessionId, [...(this.#granted.get(pending.sessionId) ?? []), pending]);
    const covered = this.of(pending.sessionId).filter(
      (each) => each.id !== pending.id && this.isGranted(each),
    );
    for (const { id } of covered) this.#store.removeRequest(storeId(id));
    return covered;
  }

  isGranted(pending: PendingRequest): boolean {
    if (pending.kind !== 'permission' || !isGrantable(pending)) return false;
    const grants = this.#granted
      .get(pending.sessionId)
      ?.filter(({ permission }) => permission === pending.permission);
    const allowed = grants?.flatMap((grant) => grant.always) ?? [];
    return (
      pending.patterns.length > 0 &&
      pending.patterns.every((text) => allowed.some((pattern) => matches(pattern, text)))
    );
  }
}
