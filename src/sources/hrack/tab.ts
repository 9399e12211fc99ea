import PQueue from 'p-queue';
import type { Log } from '../../common/log.ts';
import type { Reply } from '../../model/reply.ts';
import type { Request } from '../../model/request.ts';
import { type Ability, isActive } from '../../model/session.ts';
import type { SourceStore } from '../../model/source-store.ts';
import type { Turn } from '../../model/turn.ts';
import { TabActivity } from './activity.ts';
import type { BridgePoller } from './bridge-poller.ts';
import { GONE } from './endings.ts';
import { BridgeError } from './errors.ts';
import type { Machine } from './install-paths.ts';
import type { TabInfo, WatchEvent } from './protocol.ts';
import { askingSessionOf } from './requests.ts';
import { type SavedTurns, withEarlier } from './saved-turns.ts';
import { SendQueue } from './send-queue.ts';
import { TabRequest } from './tab-request.ts';
import type { Timings } from './timings.ts';
import { TurnLog } from './turn-log.ts';
import { WholeTurns } from './whole-turns.ts';
import { localFolder } from './wsl-paths.ts';

export interface TabContext {
  readonly store: SourceStore;
  readonly log: Log;
  readonly bridge: BridgePoller;
  readonly history: SavedTurns;
  readonly machine: Machine;
  readonly timings: Timings;
}

export const idOf = (sessionId: string): string => `hrack:${sessionId}`;

/** One HRack tab: keeps a watch on it, and keeps its session, turns and request true in the store. */
export class Tab {
  readonly sessionId: string;
  readonly id: string;
  readonly askers = new Set<string>();
  readonly #context: TabContext;
  readonly #log: TurnLog;
  readonly #activity: TabActivity;
  readonly #request: TabRequest;
  readonly #wholes: WholeTurns;
  readonly #sendQueue: SendQueue;
  /** Handling an event can take a call to HRack. Later news waits, so that it is applied in order. */
  readonly #news = new PQueue({ concurrency: 1 });
  readonly #gone = new AbortController();
  #info: TabInfo;
  #watch: 'none' | 'opening' | 'open' = 'none';
  #heardAt = 0;
  #cacheRead: Promise<void> | undefined;
  #updatedAt: number;

  constructor(context: TabContext, info: TabInfo, turns: readonly Turn[]) {
    const { store, bridge, timings } = context;
    const { sessionId } = info;
    this.sessionId = sessionId;
    this.id = idOf(sessionId);
    this.#context = context;
    this.#info = info;
    this.#updatedAt = turns.at(-1)?.startedAt ?? Date.now();
    const log = new TurnLog(turns, (turn) => this.#turnChanged(turn));
    this.#log = log;
    const activity = new TabActivity(log, info.status, timings);
    this.#activity = activity;
    this.#request = new TabRequest(store, bridge, { own: this.id, hrack: sessionId });
    this.#wholes = new WholeTurns(bridge, sessionId, timings.turnSoFar, context.log);
    const isWatched = () => this.#watch === 'open';
    this.#sendQueue = new SendQueue(bridge, { sessionId, activity, log, isWatched }, timings.delivery);
  }

  get isBusy(): boolean {
    return this.#request.hasRequest || this.#sendQueue.isConfirming || this.#activity.isUnsettled;
  }

  /** Until it has a conversation, HRack takes the folder's latest other one for this tab's. */
  get hasConversation(): boolean {
    return this.#activity.status !== 'idle' || this.#log.latest !== undefined;
  }

  listed(info: TabInfo, askedAt: number): Promise<void> {
    return this.#apply(() => {
      this.#info = info;
      if (askedAt < this.#heardAt) return;
      // No event tells of a request that was answered in HRack.
      if (info.status !== 'needs-you') this.#request.clear();
      this.#activity.listed(info.status, this.#request.hasRequest);
      if (this.#watch === 'none') void this.#follow();
    });
  }

  send(text: string): Promise<void> {
    return this.#sendQueue.send(text);
  }

  async reply(request: Request, reply: Reply): Promise<'accepted' | 'already-answered'> {
    const result = await this.#request.reply(request, reply);
    if (!this.#request.hasRequest) this.#activity.answered(result === 'accepted' ? reply : undefined);
    return result;
  }

  /** The turns that were seen, or else the one in HRack's cache. */
  async knownTurns(): Promise<readonly Turn[]> {
    if (this.#activity.status === 'done' && !this.#log.latest) {
      this.#cacheRead ??= this.#wholes.cached().then(async (cached) => {
        if (cached) await this.#apply(() => this.#log.addCached(cached));
        else this.#cacheRead = undefined;
      });
      await this.#cacheRead;
    }
    return this.#log.turns;
  }

  async loadTurns(): Promise<void> {
    const turns = await this.knownTurns();
    this.#context.store.transcript(this.id).apply({ type: 'page', turns, hasOlder: false });
  }

  /** For saved turns that have arrived since the tab was first listed. */
  restoreTurns(): Promise<void> {
    const { store, history } = this.#context;
    return this.#apply(async () => {
      const saved = await history.load(this.sessionId);
      this.#log.restore(withEarlier(this.#log.turns, saved));
      store.transcript(this.id).apply({ type: 'page', turns: this.#log.turns });
    });
  }

  close(): void {
    this.#gone.abort();
    this.#sendQueue.close();
    this.#context.store.removeSession(this.id);
  }

  /** HRack has gone. A turn that was under way keeps its row, to say so. Returns whether this one does. */
  strand(): boolean {
    const { store } = this.#context;
    const [row, turn] = [store.session(this.id), this.#log.running];
    if (!row || !turn || !isActive(row.state)) return false;
    this.#gone.abort();
    this.#sendQueue.close();
    // The saved turn stays open, since the tab may only be out of reach.
    this.#log.end(GONE);
    store.transcript(this.id).apply({ type: 'page', turns: this.#log.turns });
    this.#request.clear();
    store.putSession({ ...row, state: GONE.outcome, detail: GONE.reason, can: ['close'] });
    return true;
  }

  async #follow(): Promise<void> {
    const { bridge } = this.#context;
    this.#watch = 'opening';
    this.#activity.watchOpened();
    try {
      const events = await bridge.watch(this.sessionId, this.#gone.signal);
      this.#watch = 'open';
      this.#sendQueue.recheck();
      let newest = new AbortController();
      for await (const event of events) {
        this.#heardAt = performance.now();
        if ('blocked' in event || 'status' in event) {
          newest.abort();
          newest = new AbortController();
        }
        const overtaken = newest.signal;
        void this.#apply(() => this.#heard(event, overtaken));
      }
    } catch (error) {
      bridge.report(error);
    }
    // The next list says whether there is still a tab to watch.
    this.#watch = 'none';
  }

  /** `overtaken` aborts once the tab has come to a later request or ending. */
  async #heard(event: WatchEvent | BridgeError, overtaken: AbortSignal): Promise<void> {
    const { bridge } = this.#context;
    if (event instanceof BridgeError) {
      this.#log.missedEvent();
      return bridge.report(event);
    }
    switch (event.type) {
      case 'blocked': {
        const asker = askingSessionOf(event.blocked.requestId);
        if (asker) this.askers.add(asker);
        this.#activity.heard('needs-you');
        this.#log.add(event.delta, await this.#wholes.waiting(event.delta, overtaken));
        await this.#request.show(event.blocked, this.#log.openCalls);
        return bridge.hurry();
      }
      case 'turn':
        this.#request.clear();
        this.#activity.heard('working');
        this.#log.finish(event.delta, await this.#wholes.ended(event.delta, overtaken));
        return this.#activity.heard(event.status);
      case 'failed':
        this.#request.clear();
        this.#activity.heardFailure(
          event.error.message,
          event.delta,
          await this.#wholes.ended(event.delta, overtaken),
        );
        return void bridge.refresh();
      case 'exited':
        return void bridge.refresh();
    }
  }

  async #apply(change: () => void | Promise<void>): Promise<void> {
    const apply = async () => {
      if (this.#gone.signal.aborted) return;
      await change();
      this.#publish();
    };
    await this.#news.add(apply).catch((error) => this.#context.bridge.report(error));
  }

  #turnChanged(turn: Turn): void {
    if (this.#gone.signal.aborted) return;
    const { store, history } = this.#context;
    this.#updatedAt = Date.now();
    // Even the briefest turn shows as working first, so that its ending is a change to be told of.
    if (!turn.outcome) this.#publish();
    store.transcript(this.id).apply({ type: 'page', turns: [turn] });
    history.save(this.sessionId, this.#log.turns);
  }

  #publish(): void {
    if (this.#gone.signal.aborted) return;
    const { name, workspace, runtime } = this.#info;
    const can: Ability[] = ['close'];
    if (this.#activity.status !== 'error') can.push('send');
    if (this.hasConversation) can.push('rename', 'request-mode');
    this.#context.store.putSession({
      id: this.id,
      source: 'hrack',
      folder: localFolder(workspace, runtime, this.#context.machine),
      title: name,
      ...this.#activity.view,
      updatedAt: this.#updatedAt,
      can,
    });
    this.#sendQueue.recheck();
  }
}
