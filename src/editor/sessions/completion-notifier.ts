import { DisposableStore } from '../../common/disposable-store.ts';
import { t } from '../../common/l10n.ts';
import { isInside } from '../../common/paths.ts';
import { excerpt, quoted } from '../../common/text.ts';
import type { Memory } from '../../compose/stored-drafts.ts';
import {
  canContinue,
  canRetry,
  isActive,
  isOutcome,
  isTask,
  type Session,
  STATE_LABELS,
} from '../../model/session.ts';
import type { SessionChange } from '../../model/store.ts';
import { changesInNews } from '../changes/tree-items.ts';
import type { WindowEngine } from '../engine/window-engine.ts';
import type { Panels } from '../panel/panels.ts';
import { commandButton, notify } from '../ui/notifications.ts';
import { windowFolders } from '../workspace/folders.ts';

/** An ending waits this long for others to share its notification. */
const GATHER_MS = 300;
/** Notifications of endings are at least this far apart. */
const APART_MS = 1000;
/** Holds the time of the last change that a window saw to one of its own tasks. */
const SEEN_KEY = 'tasks-seen.v1';

/** Says when work handed off from this window has ended, and when any agent is in trouble. */
export class CompletionNotifier extends DisposableStore {
  readonly #awaited = new Set<string>();
  readonly #news: Session[] = [];
  #toldAt = 0;

  readonly #engine: WindowEngine;
  /** A task that ended after this, with no window open, is news too. */
  readonly #openedAfter: number;

  constructor(
    engine: WindowEngine,
    private readonly panels: Pick<Panels, 'isVisible'>,
    private readonly memory: Memory,
  ) {
    super();
    this.#engine = engine;
    this.#openedAfter = memory.get<number>(SEEN_KEY) ?? Date.now();
    this.own(engine.store.onSession((change) => this.#consider(change)));
  }

  /** Asks for word of the session's next ending, however well it goes. */
  expect(sessionId: string): void {
    this.#awaited.add(sessionId);
  }

  #consider({ before, after }: SessionChange): void {
    if (!after || after.parentId) return;
    if (before && before.id !== after.id && this.#awaited.delete(before.id)) this.#awaited.add(after.id);
    if (before?.state === after.state) return;

    const isOwnTask = isTask(after) && windowFolders().some((folder) => isInside(folder, after.folder));
    if (isOwnTask && after.updatedAt > (this.memory.get<number>(SEEN_KEY) ?? 0))
      this.memory.update(SEEN_KEY, after.updatedAt);
    const wasAtWork = before ? isActive(before.state) : isOwnTask && after.updatedAt > this.#openedAfter;
    const hasEnded = wasAtWork && isOutcome(after.state);
    const wasAwaited = hasEnded && this.#awaited.delete(after.id);
    const hasEndedBadly = hasEnded && (after.state === 'failed' || after.state === 'interrupted');
    const waitsOutOfReach =
      after.state === 'needs-you' && after.detail && !this.#engine.store.requestsUnder(after.id)[0];
    const isNews = hasEndedBadly || waitsOutOfReach || (hasEnded && isTask(after));
    // A task always reports back. In a conversation that is in sight, that would only cover the message box.
    if (this.panels.isVisible(after.id) && (wasAwaited || !isTask(after))) return;
    if (!wasAwaited && !(isNews && this.#engine.shouldNotifyFor(after.folder))) return;
    if (this.#news.push(after) > 1) return;
    const wait = Math.max(GATHER_MS, this.#toldAt + APART_MS - Date.now());
    setTimeout(() => void this.#notify(this.#news.splice(0)), wait);
  }

  async #notify(sessions: Session[]): Promise<void> {
    this.#toldAt = Date.now();
    const states = Map.groupBy(sessions, (session) => session.state);
    const allWell = sessions.every(({ state }) => state === 'done' || state === 'stopped');
    const severity = states.has('failed') ? 'error' : allWell ? 'info' : 'warning';
    const [only, another] = sessions;
    if (only && !another) {
      const target = { sessionId: only.id };
      const lastTurn = await this.#engine.tell('session.lastTurn', target);
      const changes = changesInNews(this.#engine.store, only.id, lastTurn?.turnId);
      const gist = excerpt(only.detail ?? lastTurn?.lastText ?? '', only.detail ? 500 : 120);
      void notify(
        severity,
        t`${STATE_LABELS[only.state]}: ${quoted(only.title)}` + changes.counts + (gist && ` — ${gist}`),
        ...changes.buttons,
        ...(canContinue(only) ? [commandButton(t`Continue`, 'patchbay.continue', target)] : []),
        ...(canRetry(only) && only.state !== 'stopped'
          ? [commandButton(t`Retry`, 'patchbay.retry', target)]
          : []),
        commandButton(only.state === 'done' ? t`Open Answer` : t`Open`, 'patchbay.goToSession', target),
      );
      return;
    }
    const tally = [...states].map(([state, { length }]) => `${length} ${STATE_LABELS[state].toLowerCase()}`);
    const message = t`${sessions.length} sessions: ${tally.join(', ')}.`;
    void notify(severity, message, commandButton(t`Show Sessions`, 'patchbay.sessions.focus'));
  }
}
