import type { Delta } from '../../../src/sources/hrack/protocol.ts';
import type { Agent, Pending } from './agent.ts';
import type { Cursor } from './conversation.ts';

/** What a watch reads of its tab. */
interface Tab {
  readonly sessionId: string;
  readonly installation: object;
  readonly agent: Agent;
  readonly status: string;
  readonly failure: string | undefined;
  readonly request: Pending | undefined;
  readonly watches: Set<Watch>;
  cachedTurn: Delta | undefined;
}

export interface Watcher {
  event(event: { type: string }): void;
  /** Writes a line that HRack would not. */
  raw?(line: string): void;
  /** The tab is gone; `last` is its `exited` event. */
  end(last: { type: string }): void;
}

/** Turns a tab's changes of status into the events of one watch. */
export class Watch {
  readonly watcher: Watcher;
  readonly #tab: Tab;
  readonly #cursor: Cursor;
  #sawWork: boolean;
  #blockedOn: string | undefined;

  constructor(tab: Tab, watcher: Watcher) {
    this.#tab = tab;
    this.watcher = watcher;
    this.#cursor = tab.agent.conversation.cursor(tab.status === 'idle' ? 'end' : 'before-last-turn');
    this.#sawWork = tab.status === 'working';
    this.changed();
  }

  /** HRack reads the conversation before it sends an event, so the event trails the status. */
  changed(): void {
    if (this.#tab.status === 'working') this.#sawWork = true;
    else setImmediate(() => this.#tab.watches.has(this) && this.#tell());
  }

  end(): void {
    this.watcher.end(this.#event('exited', 'exited'));
  }

  #tell(): void {
    const { status, failure, request } = this.#tab;
    if (status === 'error')
      this.watcher.event(this.#event('failed', 'error', { error: { message: failure } }));
    if (request && request.id !== this.#blockedOn) {
      const { kind, id: requestId, summary } = request;
      const form = kind === 'question' ? { prompt: summary } : undefined;
      this.#blockedOn = requestId;
      this.#tellIfReadable('blocked', { blocked: { kind, requestId, summary, form } });
    }
    if (status === 'done' && this.#sawWork) {
      this.#sawWork = false;
      this.#tellIfReadable('turn');
    }
  }

  #tellIfReadable(type: string, extra = {}): void {
    const error = { message: 'OpenCode response exceeds limit' };
    const { isTooLarge } = this.#tab.agent.conversation;
    this.watcher.event(
      isTooLarge ? this.#event('failed', 'error', { error }) : this.#event(type, this.#tab.status, extra),
    );
  }

  #event(type: string, status: string, extra = {}) {
    const { sessionId, installation, agent } = this.#tab;
    let delta: unknown = { text: '', tools: [] };
    if (!agent.conversation.isTooLarge) {
      this.#tab.cachedTurn = agent.conversation.lastClosedTurn;
      delta = agent.conversation.deltaSince(this.#cursor);
    }
    return { v: 1, sessionId, ...installation, occurredAt: Date.now(), type, status, delta, ...extra };
  }
}
