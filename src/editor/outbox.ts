import { t } from '../core/l10n.ts';
import { Problem } from '../core/problem.ts';
import { isActive, STATE_LABELS } from '../core/session.ts';
import type { Store } from '../core/store.ts';
import type { Outgoing } from '../webview/messages.ts';
import type { Drafts, Unsent } from './drafts.ts';
import type { Sources } from './sources.ts';

export interface Letter {
  /** What the user typed, which is what they get back. */
  readonly typed: string;
  /** What the agent gets, where that is more. */
  readonly prompt?: string;
  /** A command of the catalog, for which the prompt holds the arguments. */
  readonly command?: string;
  readonly files?: readonly string[];
  readonly images?: readonly string[];
}

/** Every message goes through here. It waits for the agent to be free, and is delivered or given back. */
export class Outbox {
  constructor(
    private readonly store: Store,
    private readonly sources: Sources,
    private readonly drafts: Drafts,
  ) {}

  /** `onTurn` is called as the message sets off. Resolves early if the user takes the message back. */
  async send(sessionId: string, letter: Letter, onTurn: (sessionId: string) => void): Promise<void> {
    const { typed, prompt = typed, command, files = [], images = [] } = letter;
    const draft = this.drafts.of(sessionId);
    const message: Outgoing = { id: crypto.randomUUID(), text: typed, images, isHeld: true };
    const others = () => draft.sending.filter(({ id }) => id !== message.id);
    this.drafts.update(sessionId, { sending: [...draft.sending, message] });
    try {
      const session = await this.#whenFree(draft, message);
      if (!session) return;
      this.drafts.update(session.id, { sending: [{ ...message, isHeld: false }, ...others()] });
      onTurn(session.id);
      const { choice } = draft;
      await (await this.sources.of(session)).send(session, prompt, {
        ...choice,
        command,
        files: [...files, ...images],
      });
      this.drafts.update(draft.sessionId, {
        sending: others(),
        choice: draft.choice === choice ? {} : draft.choice,
      });
    } catch (error) {
      this.drafts.giveBack(draft.sessionId, message);
      throw error;
    }
  }

  takeBack(sessionId: string, messageId: string): void {
    const message = this.drafts.of(sessionId).sending.find(({ id, isHeld }) => id === messageId && isHeld);
    if (message) this.drafts.giveBack(sessionId, message);
  }

  async #whenFree(draft: Readonly<Unsent>, message: Outgoing) {
    for (let hasWaited = false; draft.sending.includes(message); hasWaited = true) {
      const session = this.store.session(draft.sessionId);
      if (!session) throw new Problem(t`The message was not sent: its session is gone.`);
      if (isActive(session.state) || draft.sending[0] !== message) {
        await this.#nextChange();
        continue;
      }
      // A follow-up counts on the turn before it, and must not undo a Stop.
      if (hasWaited && session.state !== 'done' && session.state !== 'idle') {
        throw new Problem(
          t`Your follow-up was not sent: the turn before it ended as ${STATE_LABELS[session.state]}.`,
        );
      }
      if (!session.can.includes('send'))
        throw new Problem(session.detail ?? t`This session takes no messages.`);
      return session;
    }
    return undefined;
  }

  async #nextChange(): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<unknown>();
    const listeners = [this.store.onSession(resolve), this.drafts.onChange(resolve)];
    await promise;
    for (const listener of listeners) listener.dispose();
  }
}
