import { isActive } from '../../../core/session.ts';
import type { Turn } from '../../../core/turn.ts';
import { type Ask, type Ending, type Retry, type Server, type SessionInfo, storeId } from '../server.ts';
import { hasInput, requestOf } from './describe.ts';
import { MESSAGES_PER_PAGE, turnsOf } from './history.ts';
import type { Known } from './known.ts';
import type { Tracked } from './sessions.ts';
import type { ShellGuards } from './shell-guards.ts';
import { CUT_OFF, DOUBT_MS, describeRetry, verdictOn } from './verdict.ts';

/** Runs work that nobody waits for, again and again until it succeeds or the connection closes. */
export type Persist = (work: () => Promise<unknown>) => void;

/** Reads the truth about single sessions from the server. Events only say when to. */
export class Reader {
  readonly #server: Server;
  readonly #known: Known;
  readonly #guards: ShellGuards;
  readonly #persist: Persist;
  readonly #readings = new Map<string, { again: boolean; done: Promise<void> }>();
  readonly #later = new Map<string, NodeJS.Timeout>();

  constructor(server: Server, known: Known, guards: ShellGuards, persist: Persist) {
    this.#server = server;
    this.#known = known;
    this.#guards = guards;
    this.#persist = persist;
  }

  /** The session, fetched if it is new here. Undefined if the server has no such session. */
  async find(id: string): Promise<Tracked | undefined> {
    return this.#known.sessions.get(id) ?? this.fetch(id);
  }

  async fetch(id: string): Promise<Tracked | undefined> {
    const info = await this.#server.session(id);
    if (info) return this.adopt(info);
    const tracked = this.#known.sessions.get(id);
    if (tracked) this.#known.forget(tracked);
    return undefined;
  }

  /** Puts a session in the store, after its ancestors. */
  async adopt(info: SessionInfo): Promise<Tracked> {
    if (info.parentId && !this.#known.sessions.get(info.parentId)) await this.fetch(info.parentId);
    return this.#known.sessions.put(info);
  }

  /** Reads a session's state and newest turns. Calls that come during a reading fold into one more. */
  read(id: string): Promise<void> {
    const underWay = this.#readings.get(id);
    if (underWay) {
      underWay.again = true;
      return underWay.done;
    }
    const readUntilCurrent = async () => {
      try {
        do await this.#readOnce(id);
        while (this.#takeRepeat(id));
      } finally {
        this.#readings.delete(id);
      }
    };
    const done = readUntilCurrent();
    this.#readings.set(id, { again: false, done });
    return done;
  }

  /** Reads in a moment, unless something else has by then. */
  readSoon(id: string): void {
    if (this.#later.has(id)) return;
    const readNow = () => {
      this.#later.delete(id);
      this.#persist(() => this.read(id));
    };
    this.#later.set(id, setTimeout(readNow, DOUBT_MS / 2).unref());
  }

  /** Learns how a listed session ended from its last messages alone. */
  async peek(tracked: Tracked): Promise<void> {
    const last = (await this.#server.messages(tracked.info, 2)).items.findLast(
      ({ kind }) => kind !== 'aside',
    );
    const ending = last?.kind === 'step' ? last.ending : undefined;
    if (tracked.state !== 'idle') return;
    if (ending) this.#known.sessions.setState(tracked, ending.outcome, ending.reason);
    else if (last?.kind === 'step' && !tracked.info.mark?.ending)
      this.#known.sessions.setState(tracked, CUT_OFF.outcome, CUT_OFF.reason);
    else await this.read(tracked.info.id);
  }

  /** Shows a request once its session is known to work and its tool call to be what it is. */
  async raise(ask: Ask): Promise<void> {
    const { asks, sessions, turns, store } = this.#known;
    const callOf = () => turns.call(ask.sessionId, ask.callId);
    const needsCall = ask.kind === 'permission' && ask.subjects.length === 0;
    if (!asks.get(ask.id)) return;
    if (sessions.get(ask.sessionId)?.state !== 'working' || (needsCall && !hasInput(callOf())))
      await this.read(ask.sessionId);

    const tracked = sessions.get(ask.sessionId);
    if (!tracked || !asks.get(ask.id)) return;
    if (asks.isGranted(ask)) {
      await this.#server.answer(tracked.info, ask, { kind: 'allow' });
      asks.close(ask.id);
    } else if (!store.request(storeId(ask.id))) {
      store.putRequest(requestOf(ask, callOf(), { ...tracked.info, mark: sessions.root(tracked).info.mark }));
    }
  }

  #takeRepeat(id: string): boolean {
    const reading = this.#readings.get(id);
    if (!reading?.again) return false;
    reading.again = false;
    return true;
  }

  async #readOnce(id: string): Promise<void> {
    const tracked = await this.find(id);
    if (!tracked) return;
    const asked = this.#known.asks.of(id);
    // In this order, a session that is not running has its ending in the messages.
    const run = (await this.#server.running(tracked.info.folder)).get(id);
    if (run) await this.#guards.catchUp(tracked);
    const messages = await this.#server.messages(tracked.info, MESSAGES_PER_PAGE).catch(async (error) => {
      if (await this.fetch(id)) throw error;
    });
    const page = messages && (await turnsOf(messages));
    if (!page || this.#known.sessions.get(id) !== tracked) return;

    clearTimeout(this.#later.get(id));
    this.#later.delete(id);
    this.#known.turns.merge(id, page);
    const step = messages.items.findLast((message) => message.kind === 'step');
    if (run) this.#showRunning(tracked, page.items, asked, run.retry ?? step?.retry);
    else this.#showOver(tracked, page.items.at(-1), asked);
  }

  #showRunning(tracked: Tracked, recorded: readonly Turn[], asked: readonly Ask[], retry?: Retry): void {
    const last = recorded.at(-1);
    const isNewTurn = (last?.id ?? null) !== tracked.turnId;
    // The server can still call a session busy just after its turn has ended and been told.
    if (!isNewTurn && last?.outcome && last.outcome === tracked.state) return;
    if (isNewTurn) tracked.awaited = undefined;
    tracked.turnId = last?.id ?? null;
    tracked.doubtedSince = undefined;
    if (last && !tracked.awaited) this.#known.turns.reopen(tracked.info.id, last);
    this.#known.sessions.setState(tracked, 'working', retry && describeRetry(retry, Date.now()));
    // Only hidden, because discarding one request would reject the session's live ones with it.
    for (const ask of asked) if (isLeftOver(ask, recorded)) this.#known.asks.close(ask.id);
  }

  #showOver(tracked: Tracked, last: Turn | undefined, asked: readonly Ask[]): void {
    const { sessions, turns, asks } = this.#known;
    const { id } = tracked.info;
    const verdict = verdictOn(tracked, last, Date.now());
    if (verdict.kind === 'look-again') {
      if (verdict.doubting) tracked.doubtedSince ??= Date.now();
      this.readSoon(id);
      return;
    }

    for (const ask of asked) {
      if (asks.get(ask.id)) this.#server.discard?.(tracked.info, ask).catch(() => 'It stays closed here.');
      asks.close(ask.id);
    }
    if (verdict.turn && last) turns.end(id, verdict.turn, last);
    if (last && !last.outcome && verdict.turn && verdict.turn === tracked.hinted)
      this.#note(tracked.info, last.id, verdict.turn);
    // A turn can be over before the answer to its prompt is back. It was at work all the same.
    if (tracked.awaited && !isActive(tracked.state) && tracked.state !== 'interrupted')
      sessions.setState(tracked, 'working');
    Object.assign(tracked, {
      turnId: last?.id ?? null,
      awaited: undefined,
      hinted: undefined,
      doubtedSince: undefined,
    });
    if (verdict.session) sessions.setState(tracked, verdict.session.outcome, verdict.session.reason);
  }

  /** Lets later windows know an ending that only an event told. */
  #note(info: SessionInfo, turnId: string, { outcome, reason }: Ending): void {
    if (!info.mark || (outcome !== 'stopped' && outcome !== 'failed')) return;
    const mark = { ...info.mark, ending: { turnId, outcome, reason } };
    this.#persist(async () => (await this.find(info.id)) && this.#server.setMark(info, mark));
  }
}

/** Whether the tool call that a request is for has already ended. */
const isLeftOver = ({ callId }: Ask, recorded: readonly Turn[]): boolean =>
  recorded.some(({ parts }) =>
    parts.some((part) => part.id === callId && part.kind === 'tool' && part.status !== 'running'),
  );
