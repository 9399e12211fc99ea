import { t } from '../../../common/l10n.ts';
import { isActive } from '../../../model/session.ts';
import type { Turn } from '../../../model/turn.ts';
import { named } from '../notice-texts.ts';
import type { Activity, Ending, PendingRequest, Server, SessionInfo } from '../server.ts';
import { RequestPublisher, type RetryInBackground } from './request-publisher.ts';
import { CUT_OFF, DOUBT_MS, describeRetry, mayYetWake, resolveOutcome } from './resolve-outcome.ts';
import type { SessionCache } from './session-cache.ts';
import type { SessionEntry } from './sessions.ts';
import type { ShellGuards } from './shell-guards.ts';
import { MESSAGES_PER_PAGE, turnsOf, unsettledTurn } from './turn-pages.ts';

/** One connection's server, and what is known of it. */
export interface ServerView {
  readonly server: Server;
  readonly cache: SessionCache;
  readonly reader: Reader;
  readonly retryInBackground: RetryInBackground;
}

/** Reads the truth about single sessions from the server. Events only say when to. */
export class Reader {
  readonly requests: RequestPublisher;
  readonly #server: Server;
  readonly #cache: SessionCache;
  readonly #guards: ShellGuards;
  readonly #retryInBackground: RetryInBackground;
  readonly #onRead: () => void;
  readonly #readings = new Map<string, { again: boolean; done: Promise<void> }>();
  readonly #newSubagents = new Set<string>();
  readonly #later = new Map<string, NodeJS.Timeout>();

  constructor(
    server: Server,
    cache: SessionCache,
    guards: ShellGuards,
    retryInBackground: RetryInBackground,
    onRead: () => void,
  ) {
    this.#server = server;
    this.#cache = cache;
    this.#guards = guards;
    this.#retryInBackground = retryInBackground;
    this.#onRead = onRead;
    this.requests = new RequestPublisher(server, cache, (id) => this.read(id), retryInBackground);
  }

  /** The session, fetched if it is new here. Undefined if the server has no such session. */
  async find(id: string): Promise<SessionEntry | undefined> {
    return this.#cache.sessions.get(id) ?? this.fetch(id);
  }

  async fetch(id: string): Promise<SessionEntry | undefined> {
    const info = await this.#server.session(id);
    if (info) return this.adopt(info);
    const entry = this.#cache.sessions.get(id);
    if (entry) this.#cache.forget(entry);
    return undefined;
  }

  expectSubagent(id: string): void {
    this.#newSubagents.add(id);
  }

  /** Puts a session in the store, after its ancestors. */
  async adopt(info: SessionInfo): Promise<SessionEntry | undefined> {
    if (info.parentId && !this.#cache.sessions.get(info.parentId)) await this.fetch(info.parentId);
    if (this.#newSubagents.has(info.id)) await this.#loadTurnFor(info);
    this.#newSubagents.delete(info.id);
    if ([info.id, info.parentId].some((id) => id && this.#cache.isKeptElsewhere(id))) return undefined;
    const entry = this.#cache.sessions.put(info);
    for (const pending of this.#cache.pendingRequests.of(info.id))
      this.requests.takeOverDenial(pending, info);
    return entry;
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
      this.#retryInBackground(() => this.read(id));
    };
    this.#later.set(id, setTimeout(readNow, DOUBT_MS / 2).unref());
  }

  /** Learns how a listed session ended from its last messages alone. */
  async readLastOutcome(entry: SessionEntry): Promise<void> {
    const { items } = await this.#server.messages(entry.info, 2);
    const last = items.some((each) => each.kind === 'aside' || (each.kind === 'step' && each.isSummary))
      ? undefined
      : items.at(-1);
    const ending = last?.kind === 'step' ? last.ending : undefined;
    if (entry.state !== 'idle') return;
    if (ending) this.#cache.sessions.setState(entry, ending.outcome, ending.reason);
    else if (last?.kind === 'step' && !entry.info.mark?.ending)
      this.#cache.sessions.setState(entry, CUT_OFF.outcome, CUT_OFF.reason);
    else await this.read(entry.info.id);
  }

  /** A subagent's edits go to the turn that its parent shows as they are seen, so that turn has to come first. */
  async #loadTurnFor({ parentId = '' }: SessionInfo): Promise<void> {
    const parent = this.#cache.sessions.get(parentId);
    if (!parent || (parent.state === 'working' && !parent.background && !parent.pendingPrompt)) return;
    const page = await turnsOf(await this.#server.messages(parent.info, MESSAGES_PER_PAGE));
    this.#cache.turns.merge(parentId, page);
  }

  #takeRepeat(id: string): boolean {
    const reading = this.#readings.get(id);
    if (!reading?.again) return false;
    reading.again = false;
    return true;
  }

  async #readOnce(id: string): Promise<void> {
    const entry = await this.find(id);
    if (!entry) return;
    const asked = this.#cache.pendingRequests.of(id);
    // In this order, a session that is not running has its ending in the messages.
    const running = await this.#server.running(entry.info.folder);
    const own = running.get(id);
    const run = own && !own.background ? own : await this.#backgroundOf(entry, running);
    if (run) await this.#guards.catchUp(entry);
    const messages = await this.#server.messages(entry.info, MESSAGES_PER_PAGE).catch(async (error) => {
      if (await this.fetch(id)) throw error;
    });
    const page = messages && (await turnsOf(messages));
    if (!page || this.#cache.sessions.get(id) !== entry) return;

    clearTimeout(this.#later.get(id));
    this.#later.delete(id);
    this.#cache.turns.merge(id, page);
    const step = messages.items.findLast((message) => message.kind === 'step');
    const wasActive = isActive(entry.state);
    if (run) this.#showRunning(entry, page.items, asked, { retry: step?.retry, ...run });
    else this.#showOver(entry, page.items.at(-1), asked, unsettledTurn(page.messages));

    const { parentId } = entry.info;
    if (parentId && wasActive !== isActive(entry.state)) this.#retryInBackground(() => this.read(parentId));
    this.#onRead();
  }

  /** What an agent that has ended its response has left running: commands, and subagents at any depth. */
  async #backgroundOf(
    entry: SessionEntry,
    running: ReadonlyMap<string, Activity>,
  ): Promise<Activity | undefined> {
    const { sessions } = this.#cache;
    await Promise.all([...running.keys()].map((id) => this.find(id)));
    const subagents = sessions.family(entry).slice(1);
    const unsure = subagents.filter(({ state, info }) => isActive(state) !== running.has(info.id));
    await Promise.all(unsure.map(({ info }) => this.read(info.id)));
    const background = [
      ...(running.get(entry.info.id)?.background ?? []),
      ...subagents.filter(({ state }) => isActive(state)).map(({ info }) => info.title),
    ];
    return background.length > 0 ? { background } : undefined;
  }

  #detailOf(entry: SessionEntry, { retry, background }: Activity, last?: Turn): string | undefined {
    const { pendingRequests, sessions } = this.#cache;
    if (
      pendingRequests.denied.some(({ sessionId }) =>
        sessions.family(entry).some(({ info }) => info.id === sessionId),
      )
    )
      return t`Your denial is sent once the other requests are answered and what you allowed has run.`;
    if (background)
      return [last?.reason, t`In the background: ${named(background)}`].filter(Boolean).join(' ');
    return retry && describeRetry(retry, Date.now());
  }

  #showRunning(
    entry: SessionEntry,
    recorded: readonly Turn[],
    asked: readonly PendingRequest[],
    run: Activity,
  ): void {
    const last = recorded.at(-1);
    const isNewTurn = (last?.id ?? null) !== entry.turnId;
    // The server can still call a session busy just after its turn has ended and been told.
    if (!isNewTurn && !run.background && last?.outcome && last.outcome === entry.state) return;
    if (isNewTurn) entry.pendingPrompt = undefined;
    entry.turnId = last?.id ?? null;
    entry.unconfirmedSince = undefined;
    if (last && !entry.pendingPrompt) this.#cache.turns.reopen(entry.info.id, last);
    const isStopping = [last, entry.outcomeFromEvent].some((ending) => ending?.outcome === 'stopped');
    const isAgentFree = Boolean(last?.outcome) && !isStopping && !entry.pendingPrompt;
    this.#cache.sessions.setState(
      entry,
      'working',
      this.#detailOf(entry, run, last),
      run.background && { isAgentFree },
    );
    // Only hidden, because discarding one request would reject the session's live ones with it.
    for (const pending of asked)
      if (isLeftOver(pending, recorded)) this.#cache.pendingRequests.close(pending.id);
  }

  #showOver(
    entry: SessionEntry,
    newest: Turn | undefined,
    asked: readonly PendingRequest[],
    unsettled?: string,
  ): void {
    const { sessions, turns } = this.#cache;
    const { id } = entry.info;
    const isUnsettled = newest && newest.id === unsettled;
    const last = isUnsettled ? { ...newest, outcome: undefined, reason: undefined } : newest;
    const isNoted = last && entry.info.mark?.ending?.turnId === last.id;
    const mayWake =
      (isUnsettled || (unsettled && entry.background)) && !isNoted && mayYetWake(entry, Date.now());
    const resolution = mayWake
      ? ({ kind: 'look-again', doubting: true } as const)
      : resolveOutcome(entry, last, Date.now());
    if (resolution.kind === 'look-again') {
      if (resolution.doubting) entry.unconfirmedSince ??= Date.now();
      this.readSoon(id);
      return;
    }

    for (const pending of asked) this.requests.drop(entry, pending);
    if (resolution.turn && last) turns.end(id, resolution.turn, last);
    if (last && !last.outcome && resolution.turn && resolution.turn === entry.outcomeFromEvent)
      this.#note(entry.info, last.id, resolution.turn);
    // A turn can be over before the answer to its prompt is back. It was at work all the same.
    if (entry.pendingPrompt && !isActive(entry.state) && entry.state !== 'interrupted')
      sessions.setState(entry, 'working');
    Object.assign(entry, {
      turnId: last?.id ?? null,
      pendingPrompt: undefined,
      outcomeFromEvent: undefined,
      unconfirmedSince: undefined,
    });
    if (resolution.session) sessions.setState(entry, resolution.session.outcome, resolution.session.reason);
  }

  /** Lets later engines know an ending that only an event told. */
  #note(info: SessionInfo, turnId: string, { outcome, reason }: Ending): void {
    if (!info.mark || (outcome !== 'stopped' && outcome !== 'failed')) return;
    const mark = { ...info.mark, ending: { turnId, outcome, reason } };
    this.#retryInBackground(async () => (await this.find(info.id)) && this.#server.setMark(info, mark));
  }
}

/** Whether the tool call that a request is for has already ended. */
const isLeftOver = ({ callId }: PendingRequest, recorded: readonly Turn[]): boolean =>
  recorded.some(({ parts }) =>
    parts.some((part) => part.id === callId && part.kind === 'tool' && part.status !== 'running'),
  );
