import PQueue from 'p-queue';
import { t } from '../../../common/l10n.ts';
import { summarize } from '../../../model/request-summary.ts';
import { isActive } from '../../../model/session.ts';
import { type PendingRequest, storeId } from '../server.ts';
import { stop } from '../stop.ts';
import { requestOf } from './describe-request.ts';
import type { ServerView } from './reader.ts';
import type { SessionEntry } from './sessions.ts';

const REQUEST_ROOM = 300;

/**
 * OpenCode rejects all of a session's permissions together, and a denial without a reason ends the whole
 * turn. So a denial is put off until the requests that it would take along have their own answers.
 */
export class Denials {
  readonly #sync: ServerView;
  readonly #queue = new PQueue({ concurrency: 1 });

  constructor(sync: ServerView) {
    this.#sync = sync;
  }

  /** False if the request no longer waits. */
  deny(pending: PendingRequest, reason?: string): Promise<boolean> {
    const { server, cache, reader } = this.#sync;
    return this.#queue.add(async () => {
      const asker = cache.sessions.get(pending.sessionId);
      if (!asker) return false;
      await this.#catchUp(asker);
      if (!cache.pendingRequests.get(pending.id) || cache.pendingRequests.denial(pending.id)) return false;
      cache.pendingRequests.deny({ askId: pending.id, reason });
      try {
        await this.#sendDue();
        if (!cache.pendingRequests.get(pending.id)) return true;
        await server.setDenials(
          asker.info,
          cache.pendingRequests
            .of(pending.sessionId)
            .flatMap(({ id }) => cache.pendingRequests.denial(id) ?? []),
        );
      } catch (error) {
        cache.pendingRequests.forgetDenial(pending.id);
        this.#sync.retryInBackground(() => reader.requests.publish(pending));
        throw error;
      }
      this.#sync.retryInBackground(() => reader.read(cache.sessions.root(asker).info.id));
      return true;
    });
  }

  /** Sends the denials that nothing holds up any more. */
  review(): void {
    if (this.#queue.size > 0 || !this.#nextDue()) return;
    const sendIfStillDue = async () => {
      const due = this.#nextDue();
      if (due) await this.#catchUp(due.asker);
      await this.#sendDue();
    };
    this.#sync.retryInBackground(() => this.#queue.add(sendIfStillDue));
  }

  /** A request may have come or gone whose event is still on its way. */
  async #catchUp({ info }: SessionEntry): Promise<void> {
    const { server, cache, reader } = this.#sync;
    const before = cache.pendingRequests.of(info.id);
    const waiting = await server.pendingRequests(info.folder);
    if (!waiting) return;
    for (const { id } of before)
      if (!waiting.some((pending) => pending.id === id)) cache.pendingRequests.close(id);
    for (const pending of waiting.filter(
      ({ id, sessionId }) => sessionId === info.id && !cache.pendingRequests.get(id),
    )) {
      cache.pendingRequests.open(pending);
      if (cache.pendingRequests.get(pending.id))
        await reader.read(info.id).then(() => reader.requests.publish(pending));
    }
  }

  async #sendDue(): Promise<void> {
    for (let due = this.#nextDue(); due; due = this.#nextDue()) {
      await (due.endsTurn ? this.#endTurn(due.asker, due.denied) : this.#giveReasons(due.asker, due.denied));
      for (const { id } of due.denied) this.#sync.cache.pendingRequests.close(id);
      const root = this.#sync.cache.sessions.root(due.asker);
      if (root.detail) this.#sync.retryInBackground(() => this.#sync.reader.read(root.info.id));
    }
  }

  #nextDue() {
    const { pendingRequests, sessions } = this.#sync.cache;
    for (const { id, sessionId } of pendingRequests.denied) {
      const asker = sessions.get(sessionId);
      if (!asker) continue;
      const family = sessions.family(sessions.root(asker));
      const inFamily = family.flatMap(({ info }) => pendingRequests.of(info.id));
      const endsTurn = inFamily.some(
        (pending) => pendingRequests.denial(pending.id) && !pendingRequests.denial(pending.id)?.reason,
      );
      const denied = endsTurn
        ? inFamily
        : pendingRequests
            .of(sessionId)
            .filter((pending) => pending.kind === 'permission' || pending.id === id);
      const isHeldUp =
        denied.some((pending) => !pendingRequests.denial(pending.id)) ||
        (endsTurn ? family : [asker]).some((member) => this.#runsAllowedCall(member));
      if (!isHeldUp) return { asker, denied, endsTurn };
    }
    return undefined;
  }

  /** What the user allowed gets to finish, and may ask for more on its way. */
  #runsAllowedCall({ info }: SessionEntry): boolean {
    const { pendingRequests, store } = this.#sync.cache;
    const waiting = pendingRequests.of(info.id);
    const parts = store.transcript(storeId(info.id)).turns.at(-1)?.parts ?? [];
    return parts.some(
      (part) =>
        part.kind === 'tool' &&
        part.status === 'running' &&
        part.action !== 'subagent' &&
        part.action !== 'question' &&
        pendingRequests.wasAskedAbout(part.id) &&
        !waiting.some(({ callId }) => callId === part.id),
    );
  }

  async #giveReasons({ info }: SessionEntry, denied: readonly PendingRequest[]): Promise<void> {
    const { server, cache } = this.#sync;
    const [first] = denied;
    if (!first) return;
    if (denied.length === 1) {
      await server.answer(info, first, {
        kind: 'deny',
        reason: cache.pendingRequests.denial(first.id)?.reason,
      });
    } else if (await server.denyAll(info, first, this.#reasonsFor(denied))) {
      this.#sync.retryInBackground(async () => server.resume?.(info));
    }
  }

  async #endTurn(asker: SessionEntry, denied: readonly PendingRequest[]): Promise<void> {
    const { server, cache } = this.#sync;
    const root = cache.sessions.root(asker);
    const text = this.#reasonsFor(denied);
    if (text) await server.tell(root.info, { text, key: denied[0]?.id });
    // A parent would carry on after its subagent's denial, and a subagent after its parent's.
    const hasSubagentsAtWork = cache.sessions
      .family(root)
      .some((each) => each !== root && isActive(each.state));
    if (hasSubagentsAtWork) await stop(this.#sync, root);
    else for (const pending of denied) await server.answer(root.info, pending, { kind: 'deny' });
  }

  #reasonsFor(denied: readonly PendingRequest[]): string {
    const { pendingRequests, sessions, turns } = this.#sync.cache;
    const lines = denied.flatMap((pending) => {
      const [reason, info] = [
        pendingRequests.denial(pending.id)?.reason,
        sessions.get(pending.sessionId)?.info,
      ];
      if (!reason || !info) return [];
      const { text, act = text } = summarize(
        requestOf(pending, turns.call(info.id, pending.callId), info),
        info.folder,
        REQUEST_ROOM,
      );
      return t`The user denied “${act}”, and said: ${reason}`;
    });
    return lines.join('\n');
  }
}
