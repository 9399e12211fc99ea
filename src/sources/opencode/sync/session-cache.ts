import { t } from '../../../common/l10n.ts';
import { isActive } from '../../../model/session.ts';
import type { Store } from '../../../model/store.ts';
import type { Ending } from '../server.ts';
import { Asks } from './pending-requests.ts';
import { Sessions, type Tracked } from './sessions.ts';
import { Turns } from './turns.ts';

const LOST: Ending = { outcome: 'interrupted', reason: t`The OpenCode server ended or went out of reach.` };

/** What this window knows of OpenCode. It outlasts any one connection. */
export class Known {
  readonly store: Store;
  readonly sessions: Sessions;
  readonly turns: Turns;
  readonly asks: Asks;

  constructor(store: Store) {
    this.store = store;
    this.sessions = new Sessions(store);
    this.turns = new Turns(store);
    this.asks = new Asks(store);
  }

  interruptAll(): void {
    for (const ask of this.asks.all) this.asks.withdraw(ask.id);
    for (const tracked of this.sessions.all.filter(({ state }) => isActive(state))) {
      this.turns.end(tracked.info.id, LOST);
      this.sessions.setState(tracked, LOST.outcome, LOST.reason);
    }
  }

  forget(root: Tracked): void {
    for (const tracked of this.sessions.family(root).reverse()) {
      for (const ask of this.asks.of(tracked.info.id)) this.asks.withdraw(ask.id);
      this.sessions.remove(tracked);
    }
  }

  forgetAll(): void {
    for (const ask of this.asks.all) this.asks.withdraw(ask.id);
    for (const tracked of this.sessions.all) {
      this.sessions.remove(tracked);
      if (this.store.sourceWithOlderSessions(tracked.info.folder) === 'opencode')
        this.store.setHasOlderSessions('opencode', tracked.info.folder, false);
    }
  }
}
