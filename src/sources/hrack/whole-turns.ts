import { once } from 'node:events';
import { messageOf } from '../../common/errors.ts';
import type { Log } from '../../common/log.ts';
import type { BridgePoller } from './bridge-poller.ts';
import { isEmpty, mayHoldHistory } from './overlap.ts';
import type { Delta } from './protocol.ts';

/** Asks HRack for all that a tab has done since its last prompt, which is what a delta is checked against. */
export class WholeTurns {
  readonly #bridge: BridgePoller;
  readonly #sessionId: string;
  readonly #patience: number;
  readonly #log: Log;

  constructor(bridge: BridgePoller, sessionId: string, patience: number, log: Log) {
    this.#bridge = bridge;
    this.#sessionId = sessionId;
    this.#patience = patience;
    this.#log = log;
  }

  cached(): Promise<Delta | undefined> {
    return this.#deltaOf(this.#bridge.call('session.turn', { sessionId: this.#sessionId }));
  }

  /** The event of an ending has just refreshed HRack's cache, but a later request empties it again. */
  async ended(delta: Delta, overtaken: AbortSignal): Promise<Delta | undefined> {
    const whole = isEmpty(delta) ? undefined : await this.cached();
    return whole && isEmpty(whole) && overtaken.aborted ? undefined : whole;
  }

  /** While a tab waits, `wait` answers at once with the turn so far. Once it has moved on, it may never. */
  async waiting(delta: Delta, overtaken: AbortSignal): Promise<Delta | undefined> {
    if (!mayHoldHistory(delta) || overtaken.aborted) return undefined;
    const params = { sessionId: this.#sessionId, until: 'blocked' } as const;
    return Promise.race([
      this.#deltaOf(this.#bridge.call('session.wait', params, this.#patience)),
      once(overtaken, 'abort').then(() => undefined),
    ]);
  }

  #deltaOf(answer: Promise<{ delta: Delta }>): Promise<Delta | undefined> {
    return answer.then(
      ({ delta }) => delta,
      (error) => void this.#log.warn(`Could not read a turn from HRack: ${messageOf(error)}`),
    );
  }
}
