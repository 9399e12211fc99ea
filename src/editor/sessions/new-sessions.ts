import type { EngineClient } from '../../client/engine-client.ts';
import { t } from '../../common/l10n.ts';
import type { Choice } from '../../model/catalog.ts';
import type { Session } from '../../model/session.ts';
import { requireTrust } from '../workspace/folders.ts';

const PREFIX = 'blank:';

/**
 * New OpenCode sessions that have no message yet, one per folder. They exist only in this window, so the message
 * box opens without waiting for a server, and an unused one leaves nothing in OpenCode's history.
 */
export class NewSessions {
  readonly #starting = new Set<string>();

  constructor(private readonly engine: EngineClient) {}

  create(folder: string): Session {
    const { store } = this.engine;
    const id = PREFIX + folder;
    const session: Session = store.session(id) ?? {
      id,
      source: 'new',
      folder,
      title: t`New session`,
      state: 'idle',
      updatedAt: Date.now(),
      can: ['send', 'compose'],
    };
    store.putSession(session);
    return session;
  }

  /** Brings back the new session that a tab showed before a reload. */
  revive(sessionId: string): void {
    if (sessionId.startsWith(PREFIX)) this.create(sessionId.slice(PREFIX.length));
  }

  /** A new session lasts as long as its tab, unless its first message is on the way. */
  discard(sessionId: string): void {
    if (sessionId.startsWith(PREFIX) && !this.#starting.has(sessionId))
      this.engine.store.removeSession(sessionId);
  }

  /** Makes the real session, which takes this one's place. Resolves to its id. */
  async start({ id, folder }: Session, { model, variant, agent }: Choice): Promise<string> {
    const { store } = this.engine;
    requireTrust();
    this.#starting.add(id);
    try {
      const realId = await this.engine.call('session.create', { folder, model, variant, agent });
      const real = store.session(realId);
      if (real) store.replaceSession(id, real);
      return realId;
    } finally {
      this.#starting.delete(id);
    }
  }
}
