import PQueue from 'p-queue';
import { t } from '../../../common/l10n.ts';
import { summarize } from '../../../model/request-summary.ts';
import { isActive } from '../../../model/session.ts';
import { type Ask, storeId } from '../server.ts';
import { stop } from '../stop.ts';
import { requestOf } from './describe-request.ts';
import type { Mirror } from './session-sync.ts';
import type { Tracked } from './sessions.ts';

const REQUEST_ROOM = 300;

/**
 * OpenCode rejects all of a session's permissions together, and a denial without a reason ends the whole
 * turn. So a denial is put off until the requests that it would take along have their own answers.
 */
export class Denials {
  readonly #mirror: Mirror;
  readonly #queue = new PQueue({ concurrency: 1 });

  constructor(mirror: Mirror) {
    this.#mirror = mirror;
  }

  /** False if the request no longer waits. */
  deny(ask: Ask, reason?: string): Promise<boolean> {
    const { server, known, reader } = this.#mirror;
    return this.#queue.add(async () => {
      const asker = known.sessions.get(ask.sessionId);
      if (!asker) return false;
      await this.#catchUp(asker);
      if (!known.asks.get(ask.id) || known.asks.denial(ask.id)) return false;
      known.asks.deny({ askId: ask.id, reason });
      try {
        await this.#sendDue();
        if (!known.asks.get(ask.id)) return true;
        await server.setDenials(
          asker.info,
          known.asks.of(ask.sessionId).flatMap(({ id }) => known.asks.denial(id) ?? []),
        );
      } catch (error) {
        known.asks.forgetDenial(ask.id);
        this.#mirror.persist(() => reader.requests.raise(ask));
        throw error;
      }
      this.#mirror.persist(() => reader.read(known.sessions.root(asker).info.id));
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
    this.#mirror.persist(() => this.#queue.add(sendIfStillDue));
  }

  /** A request may have come or gone whose event is still on its way. */
  async #catchUp({ info }: Tracked): Promise<void> {
    const { server, known, reader } = this.#mirror;
    const before = known.asks.of(info.id);
    const waiting = await server.asks(info.folder);
    if (!waiting) return;
    for (const { id } of before) if (!waiting.some((ask) => ask.id === id)) known.asks.close(id);
    for (const ask of waiting.filter(({ id, sessionId }) => sessionId === info.id && !known.asks.get(id))) {
      known.asks.open(ask);
      if (known.asks.get(ask.id)) await reader.read(info.id).then(() => reader.requests.raise(ask));
    }
  }

  async #sendDue(): Promise<void> {
    for (let due = this.#nextDue(); due; due = this.#nextDue()) {
      await (due.endsTurn ? this.#endTurn(due.asker, due.denied) : this.#giveReasons(due.asker, due.denied));
      for (const { id } of due.denied) this.#mirror.known.asks.close(id);
      const root = this.#mirror.known.sessions.root(due.asker);
      if (root.detail) this.#mirror.persist(() => this.#mirror.reader.read(root.info.id));
    }
  }

  #nextDue() {
    const { asks, sessions } = this.#mirror.known;
    for (const { id, sessionId } of asks.denied) {
      const asker = sessions.get(sessionId);
      if (!asker) continue;
      const family = sessions.family(sessions.root(asker));
      const inFamily = family.flatMap(({ info }) => asks.of(info.id));
      const endsTurn = inFamily.some((ask) => asks.denial(ask.id) && !asks.denial(ask.id)?.reason);
      const denied = endsTurn
        ? inFamily
        : asks.of(sessionId).filter((ask) => ask.kind === 'permission' || ask.id === id);
      const isHeldUp =
        denied.some((ask) => !asks.denial(ask.id)) ||
        (endsTurn ? family : [asker]).some((member) => this.#runsAllowedCall(member));
      if (!isHeldUp) return { asker, denied, endsTurn };
    }
    return undefined;
  }

  /** What the user allowed gets to finish, and may ask for more on its way. */
  #runsAllowedCall({ info }: Tracked): boolean {
    const { asks, store } = this.#mirror.known;
    const waiting = asks.of(info.id);
    const parts = store.transcript(storeId(info.id)).turns.at(-1)?.parts ?? [];
    return parts.some(
      (part) =>
        part.kind === 'tool' &&
        part.status === 'running' &&
        part.action !== 'subagent' &&
        part.action !== 'question' &&
        asks.wasAskedAbout(part.id) &&
        !waiting.some(({ callId }) => callId === part.id),
    );
  }

  async #giveReasons({ info }: Tracked, denied: readonly Ask[]): Promise<void> {
    const { server, known } = this.#mirror;
    const [first] = denied;
    if (!first) return;
    if (denied.length === 1) {
      await server.answer(info, first, { kind: 'deny', reason: known.asks.denial(first.id)?.reason });
    } else if (await server.denyAll(info, first, this.#reasonsFor(denied))) {
      this.#mirror.persist(async () => server.resume?.(info));
    }
  }

  async #endTurn(asker: Tracked, denied: readonly Ask[]): Promise<void> {
    const { server, known } = this.#mirror;
    const root = known.sessions.root(asker);
    const text = this.#reasonsFor(denied);
    if (text) await server.tell(root.info, { text, key: denied[0]?.id });
    // A parent would carry on after its subagent's denial, and a subagent after its parent's.
    const hasSubagentsAtWork = known.sessions
      .family(root)
      .some((each) => each !== root && isActive(each.state));
    if (hasSubagentsAtWork) await stop(this.#mirror, root);
    else for (const ask of denied) await server.answer(root.info, ask, { kind: 'deny' });
  }

  #reasonsFor(denied: readonly Ask[]): string {
    const { asks, sessions, turns } = this.#mirror.known;
    const lines = denied.flatMap((ask) => {
      const [reason, info] = [asks.denial(ask.id)?.reason, sessions.get(ask.sessionId)?.info];
      if (!reason || !info) return [];
      const { text, act = text } = summarize(
        requestOf(ask, turns.call(info.id, ask.callId), info),
        info.folder,
        REQUEST_ROOM,
      );
      return t`The user denied “${act}”, and said: ${reason}`;
    });
    return lines.join('\n');
  }
}
