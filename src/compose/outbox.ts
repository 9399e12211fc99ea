import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { nextEvent } from '../common/wait-for.ts';
import { holdsMessages, requireFollowUpFits } from '../model/draft.ts';
import type { AttachedFile, Extras } from '../model/message.ts';
import type { Session } from '../model/session.ts';
import type { Store } from '../model/store.ts';
import type { Drafts } from './drafts.ts';
import type { Unsent } from './stored-drafts.ts';

/** What the agent gets for a message. */
export interface Delivery {
  readonly prompt: string;
  /** A command of the catalog, for which the prompt holds the arguments. */
  readonly command?: string;
  /** Called as the message sets off, so that a follow-up has the files as the turn before left them. */
  readFiles?(): Promise<AttachedFile[]>;
}

/** A message among a draft's `sending`. */
export interface OutgoingMessage {
  readonly messageId: string;
  /** Undefined if the user backs out. */
  prepare(): Promise<Delivery | undefined>;
}

/** Every message goes through here. It waits for the agent to be free, and is delivered or given back. */
export class Outbox {
  constructor(
    private readonly store: Store,
    private readonly deliver: (session: Session, text: string, extras: Extras) => Promise<void>,
    private readonly drafts: Drafts,
  ) {}

  /** `onTurn` is called as the message sets off. Resolves early if the user takes the message back. */
  async send(
    sessionId: string,
    message: string | OutgoingMessage,
    onTurn: (sessionId: string) => void,
  ): Promise<void> {
    const draft = this.drafts.of(sessionId);
    const { messageId, prepare } =
      typeof message === 'string' ? this.#outgoingMessageOf(sessionId, message) : message;
    try {
      const delivery = await prepare();
      const session = delivery && (await this.#whenFree(draft, messageId));
      if (!session) return;
      onTurn(session.id);
      const { choice } = draft;
      const extras = { ...choice, command: delivery.command, files: await delivery.readFiles?.() };
      await this.deliver(session, delivery.prompt, extras);
      this.drafts.update(draft.sessionId, {
        sending: draft.sending.filter(({ id }) => id !== messageId),
        choice: draft.choice === choice ? {} : draft.choice,
      });
    } finally {
      this.drafts.giveBack(draft.sessionId, messageId);
    }
  }

  takeBack(sessionId: string, messageId: string): void {
    const { sending } = this.drafts.of(sessionId);
    if (sending.some(({ id, isHeld }) => id === messageId && isHeld))
      this.drafts.giveBack(sessionId, messageId);
  }

  #outgoingMessageOf(sessionId: string, prompt: string): OutgoingMessage {
    return { messageId: this.drafts.enqueue(sessionId, prompt).id, prepare: async () => ({ prompt }) };
  }

  async #whenFree(draft: Unsent, messageId: string): Promise<Session | undefined> {
    for (let hasWaited = false; draft.sending.some(({ id }) => id === messageId); hasWaited = true) {
      const session = this.store.session(draft.sessionId);
      if (!session) throw new UserError(t`The message was not sent: its session is gone.`);
      const mustWait = holdsMessages(session) || draft.sending[0]?.id !== messageId;
      this.#setHeld(draft, messageId, mustWait);
      if (mustWait) {
        await nextEvent(this.store.onSession, this.drafts.onChange);
        continue;
      }
      if (hasWaited) requireFollowUpFits(session);
      if (!session.can.includes('send'))
        throw new UserError(session.detail ?? t`This session takes no messages.`);
      return session;
    }
    return undefined;
  }

  #setHeld({ sessionId, sending }: Unsent, messageId: string, isHeld: boolean): void {
    if (sending.some((each) => each.id === messageId && each.isHeld !== isHeld))
      this.drafts.update(sessionId, {
        sending: sending.map((each) => (each.id === messageId ? { ...each, isHeld } : each)),
      });
  }
}
