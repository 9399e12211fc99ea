import PQueue from 'p-queue';
import type { Disposable } from '../../common/emitter.ts';
import { messageOf } from '../../common/errors.ts';
import { folderKey } from '../../common/paths.ts';
import { isActive, type Session } from '../../model/session.ts';
import type { Turn } from '../../model/turn.ts';
import type { SourceHost } from '../source.ts';
import { textIn, toolsIn } from './parts.ts';
import { SAME_TURN_WITHIN } from './saved-turns.ts';
import { disarmed } from './shell-mode.ts';
import { isCached } from './turn-log.ts';

/** How many of a folder's newest sessions are read to see whether they are a tab's. Others are when opened. */
const SESSIONS_READ = 5;

/** Brings an OpenCode session's newest turns into the store, if that starts nothing. */
export type ReadTurns = (session: Session) => Promise<void>;

/** What the bridge has revealed of a tab's conversations. */
export interface Traces {
  /** The tab's id in the store. */
  readonly id: string;
  /** The store's ids for the OpenCode sessions that its requests came from. */
  readonly askers: ReadonlySet<string>;
  knownTurns(): Promise<readonly Turn[]>;
}

/**
 * OpenCode lists a tab's conversation among its own sessions, and a message to that twin would start a second
 * agent in it. This keeps twins out of the store for as long as their tab is open.
 */
export class DuplicateSessions {
  readonly #host: SourceHost;
  readonly #tabs: () => Traces[];
  readonly #readTurns: ReadTurns | undefined;
  readonly #checks = new PQueue({ concurrency: 1 });
  readonly #hidden = new Map<string, { tabId: string; rows: Session[]; hiding: Disposable }>();
  /** For each listed session: how things stood when it was last read, and whether the engine saw it work. */
  readonly #seen = new Map<string, { readAt?: string; workedHere?: boolean }>();
  readonly #listening: Disposable;

  constructor(host: SourceHost, tabs: () => Traces[], readTurns?: ReadTurns) {
    this.#host = host;
    this.#tabs = tabs;
    this.#readTurns = readTurns;
    this.#listening = host.store.onSession(({ before, after }) => {
      if (before && !after) this.#seen.delete(before.id);
      if (after?.source === 'opencode' && isActive(after.state))
        this.#seen.set(after.id, { workedHere: true });
      else this.check();
    });
  }

  check(): void {
    if (this.#checks.size > 0) return;
    this.#checks
      .add(async () => {
        // The store's other listeners hear of a change before it is taken back.
        await Promise.resolve();
        this.#release();
        for (const tab of this.#tabs()) await this.#checkTab(tab);
      })
      .catch((error) =>
        this.#host.log.warn(`Could not match HRack's tabs with sessions: ${messageOf(error)}`),
      );
  }

  dispose(): void {
    this.#listening.dispose();
    for (const { hiding } of this.#hidden.values()) hiding.dispose();
    this.#hidden.clear();
  }

  #release(): void {
    const open = new Set(this.#tabs().map(({ id }) => id));
    for (const [id, { tabId, rows, hiding }] of this.#hidden) {
      if (open.has(tabId)) continue;
      this.#hidden.delete(id);
      hiding.dispose();
      for (const row of rows) this.#host.store.putSession(row);
    }
  }

  async #checkTab(tab: Traces): Promise<void> {
    const { store } = this.#host;
    for (const id of tab.askers) this.#hide(store.rootOf(id), tab);
    const row = store.session(tab.id);
    if (!row) return;
    const folder = folderKey(row.folder);
    const listed = store.sessions
      .filter((each) => each.source === 'opencode' && !each.parentId && !isActive(each.state))
      .filter((each) => folderKey(each.folder) === folder)
      .sort((a, b) => b.updatedAt - a.updatedAt);
    const turns = listed.length > 0 ? await tab.knownTurns() : [];
    if (turns.length === 0) return;

    const newestTab = Math.max(...this.#tabs().map(({ id }) => store.session(id)?.updatedAt ?? 0));
    for (const [rank, session] of listed.entries()) {
      const seen = this.#seen.get(session.id);
      const readAt = `${session.updatedAt} ${newestTab}`;
      if (rank >= SESSIONS_READ && !store.isRetained(session.id)) continue;
      if (seen?.readAt !== readAt) {
        this.#seen.set(session.id, { ...seen, readAt });
        await this.#readTurns?.(session);
      }
      const recorded = store.transcript(session.id).turns;
      const isSame = (turn: Turn) =>
        recorded.some((twin) => sharesWork(turn, twin)) ||
        (!seen?.workedHere && looksAlike(turn, recorded.at(-1)));
      if (turns.some(isSame)) this.#hide(store.session(session.id), tab);
    }
  }

  #hide(twin: Session | undefined, tab: Traces): void {
    const { store } = this.#host;
    // A turn that runs on the engine's own server needs its row, for its requests and its Stop.
    if (!twin || isActive(twin.state)) return;
    const rows = store.sessions.filter(({ id }) => store.rootOf(id)?.id === twin.id);
    this.#hidden.set(twin.id, { tabId: tab.id, rows, hiding: store.hide(twin.id) });
  }
}

const startedTogether = (a: Turn, b: Turn) => Math.abs(a.startedAt - b.startedAt) < SAME_TURN_WITHIN;

/** Some providers number their calls alike in every conversation, and others give each an id like this. */
const RANDOM_ID = /[a-z\d]{12}/i;

/** Only a message that went through HRack is disarmed. */
function sharesWork(turn: Turn, twin: Turn): boolean {
  const isSameTime = startedTogether(turn, twin);
  if (isSameTime && turn.prompt !== undefined && twin.prompt === disarmed(turn.prompt)) return true;
  const calls = new Map(toolsIn(twin.parts).map(({ id, subject }) => [id, subject]));
  return toolsIn(turn.parts).some(
    ({ id, subject }) => calls.get(id) === subject && (isSameTime || RANDOM_ID.test(id)),
  );
}

/** All that tells of a turn that was typed in HRack and has made no call is its answer, or else its time. */
function looksAlike(turn: Turn, twin?: Turn): boolean {
  if (!twin || turn.prompt !== undefined || toolsIn(turn.parts).length > 0) return false;
  if (!turn.outcome) return twin.outcome !== 'done' && startedTogether(turn, twin);
  const text = textIn(turn.parts);
  return text !== '' && text === textIn(twin.parts) && (isCached(turn) || startedTogether(turn, twin));
}
