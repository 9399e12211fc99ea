import { randomUUID } from 'node:crypto';
import { t } from '../../common/l10n.ts';
import type { Part, ToolCall, Turn } from '../../model/turn.ts';
import { type Ending, endingOf, UNSEEN } from './endings.ts';
import {
  before,
  endsIn,
  fromFirstKnown,
  gained,
  gathered,
  isAmong,
  isEmpty,
  NOTHING,
  resumes,
  without,
} from './overlap.ts';
import { isUnfinished, mayLackTools, notice, textIn, toolsIn, withDelta, withWhole } from './parts.ts';
import type { Delta, TabInfo } from './protocol.ts';
import { wentToShell } from './shell-mode.ts';

export const KEPT_TURNS = 50;

const MIXED = t`This text may begin with the answer to the turn before.`;
const CACHED = t`Patchbay did not see this turn. It comes from HRack's cache and may not be the tab's newest.`;

const EARLIER = t`HRack reported this along with the next turn. It is either from a conversation that was resumed in the tab, or the answer to the message below, if another was queued in HRack behind it.`;
const leftOut = (calls: number) =>
  t`Tool calls left out because they may be old: ${calls}. Their edits cannot be undone here. The tab in HRack shows them.`;

export const isCached = (turn: Turn): boolean => turn.parts[0]?.id === 'cached';

/**
 * Builds a tab's turns from the deltas of its watches, which overlap, have gaps and can replay old turns. An edit
 * in a turn can be undone, so a finished call is given to a turn only when it is shown to be that turn's.
 */
export class TurnLog {
  #turns: Turn[];
  readonly #changed: (turn: Turn) => void;
  /** Set when the next delta starts over from the beginning of the running turn. */
  #startsOver = false;
  /** Set when the next delta begins with the turn before. */
  #lagsOneTurn = false;
  /** What deltas held that could not be shown to be the running turn's. */
  #withheld = NOTHING;
  /** A turn that was ended by what the list said. Its event may still come. */
  #endedUnheard: string | undefined;
  #mayLackTools = false;
  #lastBegun: string | undefined;

  constructor(turns: readonly Turn[], changed: (turn: Turn) => void) {
    this.#turns = [...turns];
    this.#changed = changed;
  }

  get turns(): readonly Turn[] {
    return this.#turns;
  }

  get latest(): Turn | undefined {
    return this.#turns.at(-1);
  }

  /** The id of the last turn that was seen to start. */
  get lastBegun(): string | undefined {
    return this.#lastBegun;
  }

  get running(): Turn | undefined {
    return this.latest?.outcome ? undefined : this.latest;
  }

  /** The calls that a request can be about, and whether HRack may have left some out. */
  get openCalls(): { calls: ToolCall[]; mayLackSome: boolean } {
    const calls = toolsIn(this.running?.parts ?? []).filter((call) => call.status === 'running');
    return { calls, mayLackSome: this.#mayLackTools };
  }

  /** A new watch replays the running turn or, on a tab that is done, slips the last one into its first delta. */
  watchOpened(status: TabInfo['status']): void {
    this.#startsOver = status !== 'idle' && status !== 'done';
    this.#lagsOneTurn = status === 'done';
    this.#withheld = NOTHING;
  }

  missedEvent(): void {
    this.#mayLackTools = true;
  }

  begin(): Turn {
    if (this.running) return this.running;
    this.#lastBegun = randomUUID();
    // Leaves room for an earlier turn that comes to light later.
    const startedAt = Math.max(Date.now(), (this.latest?.startedAt ?? 0) + 2);
    return this.#put({ id: this.#lastBegun, startedAt, parts: [] });
  }

  setPrompt(prompt: string): void {
    const turn = this.#turns.find(({ id }) => id === this.#lastBegun);
    if (turn) this.#put({ ...turn, prompt });
  }

  /** `whole` is HRack's account of all since the last prompt, if it gave one. Returns what the turn gained. */
  add(delta: Delta, whole?: Delta): Delta {
    const { running } = this;
    const all = gathered(this.#withheld, delta);
    const isChecked = whole !== undefined && endsIn(running?.parts ?? [], all, whole);
    if (this.#startsOver && running && !resumes(running, delta)) this.#close(UNSEEN);
    this.#startsOver = false;
    this.#mayLackTools ||= mayLackTools(delta) && (!isChecked || mayLackTools(whole));

    const own = isChecked ? this.#sortOut(all, whole) : this.#withhold(delta);
    const turn = this.begin();
    // The shell's refusal of a message would be drawn as a command that succeeded.
    this.#put({ ...turn, parts: withDelta(turn.parts, wentToShell(own) ? NOTHING : own) });
    return own;
  }

  finish(delta: Delta, whole?: Delta): void {
    const { latest } = this;
    const isLate =
      latest && latest.id === this.#endedUnheard && fromFirstKnown(delta.tools, latest.parts).length > 0;
    if (isLate && whole && resumes(latest, whole)) {
      const ending = {
        reason: undefined,
        ...endingOf({ ...delta, tools: fromFirstKnown(delta.tools, latest.parts) }),
      };
      this.#put({ ...latest, ...ending, parts: withWhole(latest.parts, whole) });
    } else {
      const own = this.add(delta, whole);
      this.end(endingOf({ ...own, text: own.text + this.#withheld.text }));
    }
    this.#endedUnheard = undefined;
  }

  end(ending: Ending): void {
    const turn = this.running;
    if (!turn) return;
    const { text, tools } = this.#lessKnown(this.#withheld);
    const notices = [
      ...(text && text === this.#withheld.text ? [notice('mixed', MIXED)] : []),
      ...(tools.length > 0 ? [notice('left-out', leftOut(tools.length))] : []),
    ];
    if (text || notices.length > 0)
      this.#put({ ...turn, parts: withDelta([...turn.parts, ...notices], { text, tools: [] }) });
    this.#close(ending);
    this.#endedUnheard = turn.id;
    this.#withheld = NOTHING;
    this.#startsOver = false;
  }

  /** For turns that were saved elsewhere. None of them is news. */
  restore(turns: readonly Turn[]): void {
    this.#turns = [...turns];
  }

  /** Shows HRack's cached last turn where nothing better is known. */
  addCached(whole: Delta): void {
    if (this.latest || isEmpty(whole)) return;
    const parts = withDelta([notice('cached', CACHED)], whole);
    this.#put({ id: randomUUID(), startedAt: Date.now(), parts, ...endingOf(whole) });
  }

  /** Gives what came before the last prompt its own place, and returns the rest. */
  #sortOut(delta: Delta, whole: Delta): Delta {
    const turn = this.begin();
    const isSameTurn = turn.parts.length === 0 || resumes(turn, whole);
    const held = isSameTurn ? turn.parts : [];
    const earlier = before(delta, whole, held);
    if (isSameTurn) this.#placeEarlier(earlier);
    else this.#giveWay(turn, earlier);
    this.#withheld = NOTHING;
    this.#lagsOneTurn = false;
    return gained(delta, whole, held);
  }

  /** A prompt that was queued in HRack begins with no event for the end of the turn before it. */
  #giveWay(turn: Turn, earlier: Delta): void {
    const tools = fromFirstKnown(earlier.tools, turn.parts);
    const rest = { text: without(textIn(turn.parts), earlier.text), tools };
    if (tools.length > 0) this.#put({ ...turn, parts: withDelta(turn.parts, rest) });
    this.#close(tools.length > 0 ? endingOf(rest) : UNSEEN);
    if (tools.length === 0) this.#placeEarlier(earlier);
  }

  /** With nothing to check it against, a delta is believed only from a call that the turn is known to have. */
  #withhold(delta: Delta): Delta {
    const { parts } = this.begin();
    const tools = fromFirstKnown(delta.tools, parts);
    if (tools.length > 0 && isEmpty(this.#withheld))
      return { ...delta, text: without(textIn(parts), delta.text), tools };
    const unknown = delta.tools.slice(0, delta.tools.length - tools.length);
    this.#withheld = gathered(this.#withheld, {
      ...delta,
      tools: unknown.filter((tool) => !isUnfinished(tool)),
    });
    return { ...delta, text: '', tools: [...unknown.filter(isUnfinished), ...tools] };
  }

  #placeEarlier(earlier: Delta): void {
    if (isEmpty(earlier)) return;
    const { startedAt } = this.begin();
    const previous = this.#turns.at(-2);
    const parts = previous && completed(previous, earlier);
    if (parts) return void this.#put({ ...previous, parts });

    const { text, tools } = this.#lessKnown(earlier);
    if (!text && tools.length === 0) return;
    const notices = tools.length > 0 ? [notice('left-out', leftOut(tools.length))] : [];
    const ending = this.#lagsOneTurn ? endingOf({ text, tools }) : { ...UNSEEN, reason: EARLIER };
    this.#put({
      id: randomUUID(),
      startedAt: startedAt - 1,
      parts: withDelta(notices, { text, tools: [] }),
      ...ending,
    });
  }

  /** Takes out of a replay the turns that are shown already. */
  #lessKnown({ text, tools }: Delta): Delta {
    const calls = this.#turns.flatMap(({ parts }) => toolsIn(parts));
    return {
      text: this.#turns.reduce((rest, { parts }) => without(textIn(parts), rest), text),
      tools: tools.filter((tool) => !isAmong(calls, tool)),
    };
  }

  #close(ending: Ending): void {
    const turn = this.begin();
    const settle = (part: Part): Part =>
      part.kind === 'tool' && part.status === 'running'
        ? { ...part, status: 'failed', output: t`HRack did not report a result.` }
        : part;
    this.#put({ ...turn, ...ending, parts: turn.parts.map(settle) });
    this.#mayLackTools = false;
  }

  #put(turn: Turn): Turn {
    const others = this.#turns.filter(({ id }) => id !== turn.id);
    this.#turns = [...others, turn].sort((a, b) => a.startedAt - b.startedAt).slice(-KEPT_TURNS);
    this.#changed(turn);
    return turn;
  }
}

/** The parts of an ended turn with what a later delta adds to it, if the delta can only be about that turn. */
function completed(turn: Turn, { text, tools }: Delta): Part[] | undefined {
  const [first] = tools;
  const wasCutShort = turn.outcome !== 'done';
  if (first ? !isAmong(turn.parts, first) : !wasCutShort) return undefined;
  // Text that Esc cut off surfaces in the next delta, and a new watch repeats the turn from its beginning.
  const held = textIn(turn.parts);
  if (wasCutShort && (first || turn.reason !== UNSEEN.reason || resumes(turn, { text, tools })))
    return withDelta(turn.parts, { text: without(held, text), tools });
  return undefined;
}
