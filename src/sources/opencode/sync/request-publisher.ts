import { type Ask, mcpOf, type Server, type SessionInfo, storeId } from '../server.ts';
import { hasInput, requestOf } from './describe-request.ts';
import type { Known } from './session-cache.ts';
import { likelyAsker } from './mcp-questions.ts';
import type { Tracked } from './sessions.ts';

/** Runs work that nobody waits for, again and again until it succeeds or the connection closes. */
export type Persist = (work: () => Promise<unknown>) => void;

/** Puts what waits on the server before the user, on the right session, and takes it away with its turn. */
export class Requests {
  readonly #server: Server;
  readonly #known: Known;
  readonly #read: (sessionId: string) => Promise<void>;
  readonly #persist: Persist;

  constructor(server: Server, known: Known, read: (sessionId: string) => Promise<void>, persist: Persist) {
    this.#server = server;
    this.#known = known;
    this.#read = read;
    this.#persist = persist;
  }

  /** Shows a request once its session is known to work and its tool call to be what it is. */
  async raise(ask: Ask): Promise<void> {
    const { asks, sessions, turns, store } = this.#known;
    const callOf = () => turns.call(ask.sessionId, ask.callId);
    const needsCall = ask.kind === 'permission' && ask.subjects.length === 0;
    if (!asks.get(ask.id)) return;
    const mcp = mcpOf(ask);
    if (mcp && !sessions.get(ask.sessionId)) return this.#place(ask, mcp.folder);
    if (sessions.get(ask.sessionId)?.state !== 'working' || (needsCall && !hasInput(callOf())))
      await this.#read(ask.sessionId);

    const tracked = sessions.get(ask.sessionId);
    if (!tracked || asks.get(ask.id)?.sessionId !== ask.sessionId) return;
    this.takeOverDenial(ask, tracked.info);
    if (asks.denial(ask.id)) return;
    if (asks.isGranted(ask)) {
      await this.#server.answer(tracked.info, ask, { kind: 'allow' });
      asks.close(ask.id);
    } else if (!store.request(storeId(ask.id))) {
      store.putRequest(requestOf(ask, callOf(), { ...tracked.info, mark: sessions.root(tracked).info.mark }));
    }
  }

  /** From another window, or from before a reload. */
  takeOverDenial({ id, sessionId }: Ask, { denials }: SessionInfo): void {
    const denial = denials?.find(({ askId }) => askId === id);
    if (!denial || this.#known.asks.denial(id)) return;
    this.#known.asks.deny(denial);
    this.#persist(() => this.#read(sessionId));
  }

  /** Shows an MCP server's question on a session of its folder. With none at work, it waits for one. */
  async #place({ id }: Ask, folder: string): Promise<void> {
    const { asks, sessions } = this.#known;
    await Promise.all([...(await this.#server.running(folder)).keys()].map((each) => this.#read(each)));
    const ask = asks.get(id);
    const asker = ask && !sessions.get(ask.sessionId) && likelyAsker(this.#known, ask);
    if (ask && asker) await this.raise(asks.move(ask, asker.tracked.info.id));
  }

  /** For a request whose session's turn is over. */
  drop(tracked: Tracked, ask: Ask): void {
    const { asks } = this.#known;
    const other = likelyAsker(this.#known, ask, tracked);
    if (other?.isCalling) {
      const moved = asks.move(ask, other.tracked.info.id);
      this.#persist(() => this.raise(moved));
      return;
    }
    if (asks.get(ask.id)) this.#server.discard(tracked.info, ask).catch(() => 'It stays closed here.');
    asks.close(ask.id);
  }
}
