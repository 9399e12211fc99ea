import { mcpOf, type PendingRequest, type Server, type SessionInfo, storeId } from '../server.ts';
import { hasInput, requestOf } from './describe-request.ts';
import { likelyAsker } from './mcp-questions.ts';
import type { SessionCache } from './session-cache.ts';
import type { SessionEntry } from './sessions.ts';

/** Runs work that nobody waits for, again and again until it succeeds or the connection closes. */
export type RetryInBackground = (work: () => Promise<unknown>) => void;

/** Puts what waits on the server before the user, on the right session, and takes it away with its turn. */
export class RequestPublisher {
  readonly #server: Server;
  readonly #cache: SessionCache;
  readonly #read: (sessionId: string) => Promise<void>;
  readonly #retryInBackground: RetryInBackground;

  constructor(
    server: Server,
    cache: SessionCache,
    read: (sessionId: string) => Promise<void>,
    retryInBackground: RetryInBackground,
  ) {
    this.#server = server;
    this.#cache = cache;
    this.#read = read;
    this.#retryInBackground = retryInBackground;
  }

  /** Shows a request once its session is known to work and its tool call to be what it is. */
  async publish(pending: PendingRequest): Promise<void> {
    const { pendingRequests, sessions, turns, store } = this.#cache;
    const callOf = () => turns.call(pending.sessionId, pending.callId);
    const needsCall = pending.kind === 'permission' && pending.subjects.length === 0;
    if (!pendingRequests.get(pending.id)) return;
    const mcp = mcpOf(pending);
    if (mcp && !sessions.get(pending.sessionId)) return this.#place(pending, mcp.folder);
    if (sessions.get(pending.sessionId)?.state !== 'working' || (needsCall && !hasInput(callOf())))
      await this.#read(pending.sessionId);

    const entry = sessions.get(pending.sessionId);
    if (!entry || pendingRequests.get(pending.id)?.sessionId !== pending.sessionId) return;
    this.takeOverDenial(pending, entry.info);
    if (pendingRequests.denial(pending.id)) return;
    if (pendingRequests.isGranted(pending)) {
      await this.#server.answer(entry.info, pending, { kind: 'allow' });
      pendingRequests.close(pending.id);
    } else if (!store.request(storeId(pending.id))) {
      store.putRequest(requestOf(pending, callOf(), { ...entry.info, mark: sessions.root(entry).info.mark }));
    }
  }

  /** From an earlier engine. */
  takeOverDenial({ id, sessionId }: PendingRequest, { denials }: SessionInfo): void {
    const denial = denials?.find(({ askId }) => askId === id);
    if (!denial || this.#cache.pendingRequests.denial(id)) return;
    this.#cache.pendingRequests.deny(denial);
    this.#retryInBackground(() => this.#read(sessionId));
  }

  /** Shows an MCP server's question on a session of its folder. With none at work, it waits for one. */
  async #place({ id }: PendingRequest, folder: string): Promise<void> {
    const { pendingRequests, sessions } = this.#cache;
    await Promise.all([...(await this.#server.running(folder)).keys()].map((each) => this.#read(each)));
    const pending = pendingRequests.get(id);
    const asker = pending && !sessions.get(pending.sessionId) && likelyAsker(this.#cache, pending);
    if (pending && asker) await this.publish(pendingRequests.move(pending, asker.entry.info.id));
  }

  /** For a request whose session's turn is over. */
  drop(entry: SessionEntry, pending: PendingRequest): void {
    const { pendingRequests } = this.#cache;
    const other = likelyAsker(this.#cache, pending, entry);
    if (other?.isCalling) {
      const moved = pendingRequests.move(pending, other.entry.info.id);
      this.#retryInBackground(() => this.publish(moved));
      return;
    }
    if (pendingRequests.get(pending.id))
      this.#retryInBackground(() => this.#server.discard(entry.info, pending));
    pendingRequests.close(pending.id);
  }
}
