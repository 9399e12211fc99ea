import PQueue from 'p-queue';
import { Emitter } from '../../common/emitter.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { nextEvent, waitFor } from '../../common/wait-for.ts';
import type { TabActivity } from './activity.ts';
import type { BridgePoller } from './bridge-poller.ts';
import { UNSEEN } from './endings.ts';
import { hasCode } from './errors.ts';
import { UNCONTROLLED } from './explanations.ts';
import { asMessage } from './outgoing-text.ts';
import { disarmed } from './shell-mode.ts';
import type { TurnLog } from './turn-log.ts';

interface Recipient {
  readonly sessionId: string;
  readonly activity: TabActivity;
  readonly log: TurnLog;
  isWatched(): boolean;
}

/**
 * Delivers a tab's messages one at a time. HRack's "accepted" means only that it typed the text, and two
 * messages typed close together fuse, so each one waits here until the one before has started a turn.
 */
export class SendQueue {
  readonly #bridge: BridgePoller;
  readonly #tab: Recipient;
  readonly #patience: number;
  readonly #queue = new PQueue({ concurrency: 1 });
  readonly #news = new Emitter();
  #isConfirming = false;
  #isClosed = false;

  constructor(bridge: BridgePoller, tab: Recipient, patience: number) {
    this.#bridge = bridge;
    this.#tab = tab;
    this.#patience = patience;
  }

  get isConfirming(): boolean {
    return this.#isConfirming;
  }

  async send(text: string): Promise<void> {
    const message = asMessage(text);
    await this.#queue.add(async () => {
      // A refusal means that the tab got busy unseen, so the next try waits for news of it.
      while (!(await this.#offer(message))) if (!this.#isClosed) await nextEvent(this.#news.on);
    });
  }

  /** Call whenever the tab may have changed. */
  recheck(): void {
    this.#news.emit();
  }

  close(): void {
    this.#isClosed = true;
    this.recheck();
  }

  /** Resolves to false if the tab turned out to be busy, in which case nothing was typed. */
  async #offer(text: string): Promise<boolean> {
    const { sessionId, activity, log } = this.#tab;
    await this.#until(() => activity.status === 'error' || (activity.takesMessage && this.#tab.isWatched()));
    if (this.#isClosed) throw new UserError(t`The HRack tab went away before the message was sent.`);
    if (activity.status === 'error')
      throw new UserError(t`The message was not sent. ${activity.view.detail}`);

    log.end(UNSEEN);
    const before = log.lastBegun;
    try {
      await this.#bridge.call('session.send', { sessionId, text: disarmed(text) });
    } catch (error) {
      if (hasCode(error, 'not-allowed')) return false;
      if (hasCode(error, 'uncontrolled') && /not controllable/.test(error.message))
        throw new UserError(t`The message was not sent. ${UNCONTROLLED}`);
      // With no answer the text may have been typed all the same.
      if (!hasCode(error, 'lost', 'no-answer', 'unreadable')) throw error;
    }
    await this.#confirm(() => log.lastBegun !== before);
    log.setPrompt(text);
    return true;
  }

  async #confirm(started: () => boolean): Promise<void> {
    this.#isConfirming = true;
    void this.#bridge.refresh();
    await this.#until(started, this.#patience);
    this.#isConfirming = false;
    if (started()) return;
    const what = this.#isClosed
      ? t`The HRack tab went away before it started a turn for the message.`
      : t`The HRack tab did not start a turn for the message.`;
    throw new UserError(t`${what} Look at the tab before you send it again.`);
  }

  /** Also resolves when the tab goes, or after `timeout`. */
  #until(condition: () => boolean, timeout?: number): Promise<unknown> {
    return waitFor([this.#news.on], () => this.#isClosed || condition(), timeout);
  }
}
