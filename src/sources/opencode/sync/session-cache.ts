import { Emitter } from '../../../common/emitter.ts';
import { t } from '../../../common/l10n.ts';
import { isActive } from '../../../model/session.ts';
import type { SourceStore } from '../../../model/source-store.ts';
import type { Ending } from '../server.ts';
import { storeId } from '../server.ts';
import { PendingRequests } from './pending-requests.ts';
import { type SessionEntry, Sessions } from './sessions.ts';
import { Turns } from './turns.ts';

const LOST: Ending = { outcome: 'interrupted', reason: t`The OpenCode server ended or went out of reach.` };

/** What is known of one OpenCode server. It outlasts any one connection. */
export class SessionCache {
  readonly store: SourceStore;
  readonly sessions: Sessions;
  readonly turns: Turns;
  readonly pendingRequests: PendingRequests;
  readonly #deleted = new Emitter<string>();
  /** With the store's id. A session that merely went out of sight is not deleted. */
  readonly onDeleted = this.#deleted.on;

  constructor(store: SourceStore) {
    this.store = store;
    this.sessions = new Sessions(store);
    this.turns = new Turns(store);
    this.pendingRequests = new PendingRequests(store);
  }

  interruptAll(): void {
    for (const pending of this.pendingRequests.all) this.pendingRequests.withdraw(pending.id);
    for (const entry of this.sessions.all.filter(({ state }) => isActive(state))) {
      this.turns.end(entry.info.id, LOST);
      this.sessions.setState(entry, LOST.outcome, LOST.reason);
    }
  }

  /** Servers of one machine share their stored sessions. Each session is kept by the cache that had it first. */
  isKeptElsewhere(id: string): boolean {
    return !this.sessions.get(id) && this.store.session(storeId(id)) !== undefined;
  }

  noteDeleted(entry: SessionEntry): void {
    this.#deleted.emit(storeId(entry.info.id));
    this.forget(entry);
  }

  forget(root: SessionEntry): void {
    for (const entry of this.sessions.family(root).reverse()) {
      for (const pending of this.pendingRequests.of(entry.info.id)) this.pendingRequests.withdraw(pending.id);
      this.sessions.remove(entry);
    }
  }

  forgetAll(): void {
    for (const pending of this.pendingRequests.all) this.pendingRequests.withdraw(pending.id);
    for (const entry of this.sessions.all) {
      this.sessions.remove(entry);
      this.store.setHasOlderSessions(entry.info.folder, false);
    }
  }
}
