import type { Store } from '../../../model/store.ts';
import { matches } from '../../../access/rules.ts';
import type { Denial } from '../metadata.ts';
import { type Ask, mcpOf, type PermissionAsk, storeId } from '../server.ts';
import { isGrantable } from './describe-request.ts';

/** Enough to outlast any list or event that is still on its way. */
const REMEMBERED = 1000;

/** The requests that wait on the server, and what the user has allowed for good. */
export class Asks {
  readonly #store: Store;
  readonly #waiting = new Map<string, Ask>();
  readonly #closed = new Set<string>();
  readonly #denials = new Map<string, Denial>();
  /** The tool calls that requests were for. */
  readonly #calls = new Set<string>();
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
    // An MCP server's question keeps the session that it was given.
    if (this.#closed.has(ask.id) || (mcpOf(ask) && this.#waiting.has(ask.id))) return;
    this.#waiting.set(ask.id, ask);
    if (ask.callId) remember(this.#calls, ask.callId);
  }

  move(ask: Ask, sessionId: string): Ask {
    const moved = { ...ask, sessionId };
    this.#store.removeRequest(storeId(ask.id));
    if (this.#waiting.has(ask.id)) this.#waiting.set(ask.id, moved);
    return moved;
  }

  wasAskedAbout(callId: string): boolean {
    return this.#calls.has(callId);
  }

  /** The user's denial of a request that still waits on the server. */
  denial(id: string): Denial | undefined {
    return this.#denials.get(id);
  }

  get denied(): Ask[] {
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
    remember(this.#closed, id);
    this.forgetDenial(id);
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

function remember(ids: Set<string>, id: string): void {
  ids.add(id);
  for (const oldest of ids.values().take(Math.max(0, ids.size - REMEMBERED))) ids.delete(oldest);
}
