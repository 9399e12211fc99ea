import { t } from '../../../common/l10n.ts';
import { isActive } from '../../../model/session.ts';
import type { Store } from '../../../model/store.ts';
import type { Ending } from '../server.ts';
import { PendingRequests } from './pending-requests.ts';
import { type SessionEntry, Sessions } from './sessions.ts';
import { Turns } from './turns.ts';

const LOST: Ending = { outcome: 'interrupted', reason: t`The OpenCode server ended or went out of reach.` };

/** What this window knows of OpenCode. It outlasts any one connection. */
export class SessionCache {
  readonly store: Store;
  readonly sessions: Sessions;
  readonly turns: Turns;
  readonly pendingRequests: PendingRequests;

  constructor(store: Store) {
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
      if (this.store.sourceWithOlderSessions(entry.info.folder) === 'opencode')
        this.store.setHasOlderSessions('opencode', entry.info.folder, false);
    }
  }
}
