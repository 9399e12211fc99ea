import type { Store } from '../../../core/store.ts';
import { matches } from '../access/rules.ts';
import { type Ask, type PermissionAsk, storeId } from '../server.ts';
import { isGrantable } from './describe.ts';

/** Enough to outlast any list or event that is still on its way. */
const REMEMBERED = 1000;

/** The requests that wait on the server, and what the user has allowed for good. */
export class Asks {
  readonly #store: Store;
  readonly #waiting = new Map<string, Ask>();
  readonly #closed = new Set<string>();
  readonly #granted = new Map<string, PermissionAsk[]>();

  constructor(store: Store) {
    this.#store = store;
  }

  get all(): Ask[] {
    return [...this.#waiting.values()];
  }

  get(id: string): Ask | undefined {
    return this.#waiting.get(id);
  }

  of(sessionId: string): Ask[] {
    return this.all.filter((ask) => ask.sessionId === sessionId);
  }

  open(ask: Ask): void {
    if (!this.#closed.has(ask.id)) this.#waiting.set(ask.id, ask);
  }

  /** For good: a late list or event cannot bring it back. */
  close(id: string): void {
    this.#closed.add(id);
    for (const oldest of this.#closed.values().take(Math.max(0, this.#closed.size - REMEMBERED)))
      this.#closed.delete(oldest);
    this.withdraw(id);
  }

  /** Until the server lists it again. */
  withdraw(id: string): void {
    this.#waiting.delete(id);
    this.#store.removeRequest(storeId(id));
  }

  /** Kept here because OpenCode's own "Always" would also silence other sessions, and on 1.x beat denies. */
  grant(ask: PermissionAsk): void {
    this.#granted.set(ask.sessionId, [...(this.#granted.get(ask.sessionId) ?? []), ask]);
  }

  isGranted(ask: Ask): boolean {
    if (ask.kind !== 'permission' || !isGrantable(ask)) return false;
    const grants = this.#granted
      .get(ask.sessionId)
      ?.filter(({ permission }) => permission === ask.permission);
    const allowed = grants?.flatMap((grant) => grant.always) ?? [];
    return (
      ask.patterns.length > 0 &&
      ask.patterns.every((text) => allowed.some((pattern) => matches(pattern, text)))
    );
  }
}
