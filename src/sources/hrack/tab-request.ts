import type { Reply } from '../../model/reply.ts';
import type { Request } from '../../model/request.ts';
import type { SourceStore } from '../../model/source-store.ts';
import type { BridgePoller } from './bridge-poller.ts';
import type { Blocked } from './protocol.ts';
import { type Address, describePermission, fetchQuestions, sendReply } from './requests.ts';
import type { TurnLog } from './turn-log.ts';

/** The request that a tab waits on. HRack shows one at a time, so a new one replaces the last. */
export class TabRequest {
  readonly #store: SourceStore;
  readonly #bridge: BridgePoller;
  readonly #ids: { own: string; hrack: string };
  #shown: { id: string; address: Address } | undefined;
  #replying: { id: string; done: Promise<unknown> } | undefined;

  constructor(store: SourceStore, bridge: BridgePoller, ids: { own: string; hrack: string }) {
    this.#store = store;
    this.#bridge = bridge;
    this.#ids = ids;
  }

  get hasRequest(): boolean {
    return this.#shown !== undefined;
  }

  async show({ kind, requestId, summary = kind }: Blocked, calls: TurnLog['openCalls']): Promise<void> {
    const id = `${this.#ids.own}:${requestId}`;
    if (this.#shown?.id !== id) this.clear();
    if (!requestId || (kind !== 'permission' && kind !== 'question')) return;
    const address = { sessionId: this.#ids.hrack, requestId };
    const base = { id, sessionId: this.#ids.own };
    const questions = kind === 'question' && (await fetchQuestions(this.#bridge, address, summary));
    const folder = this.#store.session(base.sessionId)?.folder;
    if (questions === undefined || folder === undefined) return;
    this.#shown = { id, address };
    this.#store.putRequest(
      questions
        ? { ...base, kind: 'question', questions }
        : { ...base, ...describePermission(summary, calls, folder) },
    );
  }

  clear(): void {
    const id = this.#shown?.id;
    this.#shown = undefined;
    if (id) this.#store.removeRequest(id);
  }

  async reply(request: Request, reply: Reply): Promise<'accepted' | 'already-answered'> {
    // A second click waits for the first, and counts only if that one fails.
    while (this.#replying?.id === request.id) await this.#replying.done.catch(() => {});
    if (this.#shown?.id !== request.id) return 'already-answered';
    const done = this.#deliver(this.#shown.address, request, reply);
    this.#replying = { id: request.id, done };
    return (await done) ? 'accepted' : 'already-answered';
  }

  async #deliver(address: Address, request: Request, reply: Reply): Promise<boolean> {
    try {
      const wasWaiting = await sendReply(this.#bridge, address, request.kind, reply);
      if (this.#shown?.id === request.id) this.clear();
      return wasWaiting;
    } finally {
      if (this.#replying?.id === request.id) this.#replying = undefined;
    }
  }
}
