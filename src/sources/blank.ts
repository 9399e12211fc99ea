import type { Access } from '../core/access.ts';
import { Problem } from '../core/problem.ts';
import type { Session } from '../core/session.ts';
import type { Source } from '../core/source.ts';
import type { Store } from '../core/store.ts';
import type { OpenCodeSource } from './opencode/index.ts';

const PREFIX = 'blank:';

/**
 * New OpenCode sessions that have no message yet, one per folder. They exist only here, so the message box
 * opens without waiting for a server and an unused one leaves nothing in OpenCode's history.
 */
export class BlankSource implements Source {
  readonly #starting = new Map<string, Promise<Session>>();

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
      title: 'New session',
      state: 'idle',
      updatedAt: Date.now(),
      can: ['send'],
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

  async send(blank: Session, text: string): Promise<void> {
    // Messages sent while the server starts all belong to the same conversation.
    const starting = this.#starting.get(blank.id) ?? this.#start(blank);
    this.#starting.set(blank.id, starting);
    const session = await starting.finally(() => this.#starting.delete(blank.id));
    await (await this.opencode()).send(session, text);
  }

  async #start({ id, folder }: Session): Promise<Session> {
    const opencode = await this.opencode();
    const session = await opencode.create({ folder, access: this.accessIn(folder), kind: 'conversation' });
    this.store.replaceSession(id, session);
    return session;
  }

  async remove(blank: Session): Promise<void> {
    this.discard(blank.id);
  }

  async reply(): Promise<never> {
    throw new Problem('A session with no message has no requests.');
  }

  async rename(): Promise<never> {
    throw new Problem('Send a message first, then rename the session.');
  }

  async loadTurns(): Promise<void> {}

  async diagnose(): Promise<string[]> {
    return [];
  }

  async dispose(): Promise<void> {}
}
