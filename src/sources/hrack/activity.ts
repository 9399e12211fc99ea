import type { Reply } from '../../model/reply.ts';
import type { Session } from '../../model/session.ts';
import { DENIED, type Ending, isDenial, UNSEEN } from './endings.ts';
import { deadEnd, NO_NEWS, SILENT, unreadAnswer, unreadRequest } from './explanations.ts';
import type { Delta, TabInfo } from './protocol.ts';
import type { Timings } from './timings.ts';
import type { TurnLog } from './turn-log.ts';

type Status = TabInfo['status'];

/**
 * Works out what a tab is doing from two accounts, neither of them whole. Events say how a turn stops but
 * never that one starts; the list has the true status but no reason, and can be ahead of the events.
 */
export class TabActivity {
  readonly #log: TurnLog;
  readonly #timings: Timings;
  #status: Status;
  #statusSince = performance.now();
  /** The message of the last `failed` event, for as long as it may explain the status. */
  #failure: string | undefined;
  #isFailureNew = false;
  #isStuck = false;
  /** A watch reports a turn's end only if it saw the tab work, and after a denial the tab need not. */
  #mayEndUnheard = false;

  constructor(log: TurnLog, status: Status, timings: Timings) {
    this.#log = log;
    this.#status = status;
    this.#timings = timings;
    if (status === 'done' || status === 'error') log.end(UNSEEN);
  }

  get status(): Status {
    return this.#status;
  }

  /** Whether a list is needed to settle what the tab is doing. */
  get isUnsettled(): boolean {
    return this.#log.running !== undefined && (this.#status === 'done' || this.#status === 'error');
  }

  get takesMessage(): boolean {
    return this.#status === 'idle' || (this.#status === 'done' && !this.#log.running);
  }

  get view(): Pick<Session, 'state' | 'detail'> {
    const { running, latest } = this.#log;
    if (this.#isStuck) return { state: 'needs-you', detail: unreadRequest(this.#failure) };
    if (running && this.#status === 'idle' && !this.#failure) return { state: 'idle', detail: SILENT };
    if (running) {
      const isSilent = this.#status === 'working' && this.#hasLasted(this.#timings.silence);
      return { state: 'working', detail: isSilent ? NO_NEWS : undefined };
    }
    if (this.#status === 'error') return { state: this.#deadEnd.outcome, detail: this.#deadEnd.reason };
    if (this.#status === 'idle' && latest?.outcome === 'done') return { state: 'idle' };
    return { state: latest?.outcome ?? (this.#status === 'done' ? 'done' : 'idle'), detail: latest?.reason };
  }

  watchOpened(): void {
    this.#log.watchOpened(this.#status);
    this.#mayEndUnheard = this.#status === 'needs-you';
  }

  /** An event other than `failed` gave the status. */
  heard(status: Status): void {
    if (status !== 'needs-you') this.#mayEndUnheard = false;
    this.#setStatus(status);
    this.#statusSince = performance.now();
    this.#failure = undefined;
    this.#isStuck = false;
  }

  /** The tab may wait on another request, whose event gets the usual time to arrive. */
  answered(accepted?: Reply): void {
    if (accepted && this.#log.running) this.#mayEndUnheard = accepted.kind === 'deny';
    if (this.#status === 'needs-you') this.#statusSince = performance.now();
  }

  /** It repeats for one error, and also comes when nothing failed, so only the next list can end the turn. */
  heardFailure(message: string, delta: Delta, whole?: Delta): void {
    this.#failure = message;
    this.#isFailureNew = true;
    if (this.#log.running || this.#status !== 'error') {
      this.#log.add(delta, whole);
      if (this.#status !== 'needs-you') this.#setStatus('working');
    }
  }

  listed(status: Status, hasRequest: boolean): void {
    const before = this.#status;
    // Past 1 MiB each stop has its own `failed`, so an old one explains no new status.
    if (status !== before && !this.#isFailureNew) this.#failure = undefined;
    this.#isFailureNew = false;
    this.#setStatus(status);
    const isOverdue = this.#hasLasted(this.#timings.eventLag);
    const isExplained = this.#failure !== undefined;
    this.#isStuck = status === 'needs-you' && !hasRequest && (isExplained || isOverdue);

    const isActive = status === 'working' || status === 'needs-you';
    // A turn can also come and go between two lists.
    if (isActive || (status !== before && status !== 'idle')) this.#log.begin();
    if (status === 'working') {
      this.#failure = undefined;
      this.#mayEndUnheard = false;
    }
    if (isActive || !this.#log.running) return;

    if (status === 'error' && (isExplained || isOverdue)) this.#log.end(this.#deadEnd);
    else if (this.#failure) this.#log.end({ outcome: 'incomplete', reason: unreadAnswer(this.#failure) });
    else if (status === 'done' && this.#mayEndUnheard && this.#hasLasted(this.#timings.denialLag))
      this.#log.end(DENIED);
    else if (status === 'done' && isOverdue) this.#log.end(UNSEEN);
  }

  /** OpenCode reports a denied `doom_loop` request as an error. */
  get #deadEnd(): Ending {
    return isDenial(this.#failure)
      ? { ...DENIED, reason: deadEnd(DENIED.reason) }
      : { outcome: 'failed', reason: deadEnd(this.#failure) };
  }

  #hasLasted(milliseconds: number): boolean {
    return performance.now() - this.#statusSince >= milliseconds;
  }

  #setStatus(status: Status): void {
    if (status === this.#status) return;
    this.#status = status;
    this.#statusSince = performance.now();
  }
}
