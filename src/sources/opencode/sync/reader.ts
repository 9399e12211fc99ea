import { t } from '../../../common/l10n.ts';
import { isActive } from '../../../model/session.ts';
import type { Turn } from '../../../model/turn.ts';
import type { Activity, Ask, Ending, Server, SessionInfo } from '../server.ts';
import { named } from '../notice-texts.ts';
import { MESSAGES_PER_PAGE, turnsOf, unsettledTurn } from './turn-pages.ts';
import type { Known } from './session-cache.ts';
import { type Persist, Requests } from './request-publisher.ts';
import type { Tracked } from './sessions.ts';
import type { ShellGuards } from './shell-guards.ts';
import { CUT_OFF, DOUBT_MS, describeRetry, mayYetWake, verdictOn } from './resolve-outcome.ts';

/** Reads the truth about single sessions from the server. Events only say when to. */
export class Reader {
  readonly requests: Requests;
  readonly #server: Server;
  readonly #known: Known;
  readonly #guards: ShellGuards;
  readonly #persist: Persist;
  readonly #onRead: () => void;
  readonly #readings = new Map<string, { again: boolean; done: Promise<void> }>();
  readonly #newSubagents = new Set<string>();
  readonly #later = new Map<string, NodeJS.Timeout>();

  constructor(server: Server, known: Known, guards: ShellGuards, persist: Persist, onRead: () => void) {
    this.#server = server;
    this.#known = known;
    this.#guards = guards;
    this.#persist = persist;
    this.#onRead = onRead;
    this.requests = new Requests(server, known, (id) => this.read(id), persist);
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

  expectSubagent(id: string): void {
    this.#newSubagents.add(id);
  }

  /** Puts a session in the store, after its ancestors. */
  async adopt(info: SessionInfo): Promise<Tracked> {
    if (info.parentId && !this.#known.sessions.get(info.parentId)) await this.fetch(info.parentId);
    if (this.#newSubagents.has(info.id)) await this.#loadTurnFor(info);
    this.#newSubagents.delete(info.id);
    const tracked = this.#known.sessions.put(info);
    for (const ask of this.#known.asks.of(info.id)) this.requests.takeOverDenial(ask, info);
    return tracked;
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
    const { items } = await this.#server.messages(tracked.info, 2);
    const last = items.some((each) => each.kind === 'aside' || (each.kind === 'step' && each.isSummary))
      ? undefined
      : items.at(-1);
    const ending = last?.kind === 'step' ? last.ending : undefined;
    if (tracked.state !== 'idle') return;
    if (ending) this.#known.sessions.setState(tracked, ending.outcome, ending.reason);
    else if (last?.kind === 'step' && !tracked.info.mark?.ending)
      this.#known.sessions.setState(tracked, CUT_OFF.outcome, CUT_OFF.reason);
    else await this.read(tracked.info.id);
  }

  /** A subagent's edits go to the turn that its parent shows as they are seen, so that turn has to come first. */
  async #loadTurnFor({ parentId = '' }: SessionInfo): Promise<void> {
    const parent = this.#known.sessions.get(parentId);
    if (!parent || (parent.state === 'working' && !parent.background && !parent.awaited)) return;
    const page = await turnsOf(await this.#server.messages(parent.info, MESSAGES_PER_PAGE));
    this.#known.turns.merge(parentId, page);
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
    const running = await this.#server.running(tracked.info.folder);
    const own = running.get(id);
    const run = own && !own.background ? own : await this.#backgroundOf(tracked, running);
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
    const wasActive = isActive(tracked.state);
    if (run) this.#showRunning(tracked, page.items, asked, { retry: step?.retry, ...run });
    else this.#showOver(tracked, page.items.at(-1), asked, unsettledTurn(page.messages));

    const { parentId } = tracked.info;
    if (parentId && wasActive !== isActive(tracked.state)) this.#persist(() => this.read(parentId));
    this.#onRead();
  }

  /** What an agent that has ended its response has left running: commands, and subagents at any depth. */
  async #backgroundOf(
    tracked: Tracked,
    running: ReadonlyMap<string, Activity>,
  ): Promise<Activity | undefined> {
    const { sessions } = this.#known;
    await Promise.all([...running.keys()].map((id) => this.find(id)));
    const subagents = sessions.family(tracked).slice(1);
    const unsure = subagents.filter(({ state, info }) => isActive(state) !== running.has(info.id));
    await Promise.all(unsure.map(({ info }) => this.read(info.id)));
    const background = [
      ...(running.get(tracked.info.id)?.background ?? []),
      ...subagents.filter(({ state }) => isActive(state)).map(({ info }) => info.title),
    ];
    return background.length > 0 ? { background } : undefined;
  }

  #detailOf(tracked: Tracked, { retry, background }: Activity, last?: Turn): string | undefined {
    const { asks, sessions } = this.#known;
    if (
      asks.denied.some(({ sessionId }) => sessions.family(tracked).some(({ info }) => info.id === sessionId))
    )
      return t`Your denial is sent once the other requests are answered and what you allowed has run.`;
    if (background)
      return [last?.reason, t`In the background: ${named(background)}`].filter(Boolean).join(' ');
    return retry && describeRetry(retry, Date.now());
  }

  #showRunning(tracked: Tracked, recorded: readonly Turn[], asked: readonly Ask[], run: Activity): void {
    const last = recorded.at(-1);
    const isNewTurn = (last?.id ?? null) !== tracked.turnId;
    // The server can still call a session busy just after its turn has ended and been told.
    if (!isNewTurn && !run.background && last?.outcome && last.outcome === tracked.state) return;
    if (isNewTurn) tracked.awaited = undefined;
    tracked.turnId = last?.id ?? null;
    tracked.doubtedSince = undefined;
    if (last && !tracked.awaited) this.#known.turns.reopen(tracked.info.id, last);
    const isStopping = [last, tracked.hinted].some((ending) => ending?.outcome === 'stopped');
    const isAgentFree = Boolean(last?.outcome) && !isStopping && !tracked.awaited;
    this.#known.sessions.setState(
      tracked,
      'working',
      this.#detailOf(tracked, run, last),
      run.background && { isAgentFree },
    );
    // Only hidden, because discarding one request would reject the session's live ones with it.
    for (const ask of asked) if (isLeftOver(ask, recorded)) this.#known.asks.close(ask.id);
  }

  #showOver(tracked: Tracked, newest: Turn | undefined, asked: readonly Ask[], unsettled?: string): void {
    const { sessions, turns } = this.#known;
    const { id } = tracked.info;
    const isUnsettled = newest && newest.id === unsettled;
    const last = isUnsettled ? { ...newest, outcome: undefined, reason: undefined } : newest;
    const isNoted = last && tracked.info.mark?.ending?.turnId === last.id;
    const mayWake =
      (isUnsettled || (unsettled && tracked.background)) && !isNoted && mayYetWake(tracked, Date.now());
    const verdict = mayWake
      ? ({ kind: 'look-again', doubting: true } as const)
      : verdictOn(tracked, last, Date.now());
    if (verdict.kind === 'look-again') {
      if (verdict.doubting) tracked.doubtedSince ??= Date.now();
      this.readSoon(id);
      return;
    }

    for (const ask of asked) this.requests.drop(tracked, ask);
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
