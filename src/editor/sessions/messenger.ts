import type { EngineClient } from '../../client/engine-client.ts';
import { Emitter } from '../../common/emitter.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Log } from '../../common/log.ts';
import type { Drafts } from '../../compose/drafts.ts';
import type { OutgoingMessage } from '../../compose/outbox.ts';
import { Outbox } from '../../compose/outbox.ts';
import type { Extras } from '../../model/message.ts';
import { MAX_ATTACHED_MB } from '../../model/message.ts';
import type { Session } from '../../model/session.ts';
import { commandButton, showError } from '../ui/notifications.ts';
import { requireTrust } from '../workspace/folders.ts';
import type { NewSessions } from './new-sessions.ts';

interface MessengerParts {
  readonly engine: EngineClient;
  readonly drafts: Drafts;
  readonly newSessions: NewSessions;
  readonly log: Log;
}

/** Sends what the user has written, from the message box or from a command. */
export class Messenger {
  readonly #parts: MessengerParts;
  readonly #outbox: Outbox;
  readonly #sent = new Emitter<string>();
  /** With the session's id, as a message sets off. */
  readonly onSend = this.#sent.on;

  constructor(
    parts: MessengerParts,
    private readonly isInSight: (sessionId: string) => boolean,
  ) {
    this.#parts = parts;
    this.#outbox = new Outbox(parts.engine.store, (...args) => this.#deliver(...args), parts.drafts);
  }

  /** A message that cannot be sent goes back into its box, and the user is told. */
  async send({ id }: Session, message: string | OutgoingMessage): Promise<void> {
    const draft = this.#parts.drafts.of(id);
    try {
      await this.#outbox.send(id, message, (sessionId) => this.#sent.emit(sessionId));
    } catch (error) {
      const { sessionId } = draft;
      const edit = commandButton(t`Edit Message`, 'patchbay.goToSession', { sessionId });
      showError(this.#parts.log, error, ...(this.isInSight(sessionId) ? [] : [edit]));
    }
  }

  takeBack(sessionId: string, messageId: string): void {
    this.#outbox.takeBack(sessionId, messageId);
  }

  async #deliver(session: Session, text: string, { files, ...extras }: Extras): Promise<void> {
    const { engine, newSessions } = this.#parts;
    if (session.source !== 'hrack') requireTrust();
    const megabytes = (files ?? []).reduce((total, { bytes }) => total + bytes.length, 0) / 2 ** 20;
    if (megabytes > MAX_ATTACHED_MB)
      throw new UserError(t`A message’s files are limited to ${MAX_ATTACHED_MB} MB in all.`);
    const sessionId = session.source === 'new' ? await newSessions.start(session, extras) : session.id;
    const attached = files?.map(({ bytes, ...file }) => ({
      ...file,
      base64: Buffer.from(bytes).toString('base64'),
    }));
    await engine.call('session.send', { ...extras, sessionId, text, files: attached });
  }
}
