import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { Access } from '../model/access.ts';
import type { Catalog } from '../model/catalog.ts';
import type { Extras } from '../model/message.ts';
import type { Session } from '../model/session.ts';
import type { Store } from '../model/store.ts';
import type { OpenCodeSource } from './opencode/index.ts';
import type { Source } from './source.ts';

const PREFIX = 'blank:';

/**
 * New OpenCode sessions that have no message yet, one per folder. They exist only here, so the message box
 * opens without waiting for a server and an unused one leaves nothing in OpenCode's history.
 */
export class BlankSource implements Source {
  readonly #starting = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly opencode: () => Promise<OpenCodeSource>,
    private readonly accessIn: (folder: string) => Access,
  ) {}

  create(folder: string): Session {
    const id = PREFIX + folder;
    const blank: Session = this.store.session(id) ?? {
      id,
      source: 'blank',
      folder,
      title: t`New session`,
      state: 'idle',
      updatedAt: Date.now(),
      can: ['send', 'compose'],
    };
    this.store.putSession(blank);
    return blank;
  }

  /** Brings back the blank session that a tab showed before a reload. */
  revive(sessionId: string): void {
    if (sessionId.startsWith(PREFIX)) this.create(sessionId.slice(PREFIX.length));
  }

  /** A blank session lasts as long as its tab, unless its first message is on the way. */
  discard(sessionId: string): void {
    if (sessionId.startsWith(PREFIX) && !this.#starting.has(sessionId)) this.store.removeSession(sessionId);
  }

  async send({ id, folder }: Session, text: string, extras?: Extras): Promise<void> {
    this.#starting.add(id);
    try {
      const opencode = await this.opencode();
      const { model, variant, agent } = extras ?? {};
      const draft = {
        folder,
        model,
        variant,
        agent,
        access: this.accessIn(folder),
        kind: 'conversation',
      } as const;
      const session = await opencode.create(draft);
      this.store.replaceSession(id, session);
      await opencode.send(session, text, extras);
    } finally {
      this.#starting.delete(id);
    }
  }

  async catalog(folder: string): Promise<Catalog> {
    return (await this.opencode()).catalog(folder);
  }

  async remove(blank: Session): Promise<void> {
    this.discard(blank.id);
  }

  async reply(): Promise<never> {
    throw new UserError(t`A session with no message has no requests.`);
  }

  async rename(): Promise<never> {
    throw new UserError(t`Send a message first, then rename the session.`);
  }

  async loadTurns(): Promise<void> {}

  async diagnose(): Promise<string[]> {
    return [];
  }

  async dispose(): Promise<void> {}
}
