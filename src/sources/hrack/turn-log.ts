import { randomUUID } from 'node:crypto';
import { t } from '../../core/l10n.ts';
import type { Part, ToolCall, Turn } from '../../core/turn.ts';
import { endsWith, gathered, isAllOf, isEmpty, NOTHING, resumes, textBefore } from './overlap.ts';
import {
  type Ending,
  endingOf,
  isUnfinished,
  mayLackTools,
  notice,
  textIn,
  toolsIn,
  withDelta,
  withWhole,
} from './parts.ts';
import type { Delta, TabInfo, Tool } from './protocol.ts';

const KEPT_TURNS = 50;

const MIXED = t`This text may begin with the answer to the turn before.`;
const CACHED = t`Patchbay did not see this turn. It comes from HRack's cache and may not be the tab's newest.`;

export const UNSEEN: Ending = {
  outcome: 'incomplete',
  reason: t`Patchbay did not see how this turn ended. The tab in HRack shows it.`,
};

/** Builds a tab's turns from the deltas of its watches, which overlap and have gaps. */
export class TurnLog {
  #turns: Turn[];
  readonly #changed: (turn: Turn) => void;
  /** Set when the next delta starts over from the beginning of the running turn. */
  #startsOver = false;
  /** Set while deltas may hold an earlier turn too. They gather here until the two can be told apart. */
  #mixed: Delta | undefined;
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
    this.#mixed = status === 'done' ? NOTHING : undefined;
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

  add(delta: Delta): void {
    if (this.#startsOver && this.running && !resumes(this.running, delta)) this.#close(UNSEEN);
    this.#mayLackTools ||= mayLackTools(delta);
    const turn = this.begin();
    const merge = this.#startsOver ? withWhole : withDelta;
    this.#startsOver = false;
    this.#put({
      ...turn,
      parts: merge(turn.parts, this.#mixed ? this.#gather(this.#mixed, delta, turn) : delta),
    });
  }

  /** `wholeTurn` asks HRack for the turn that just ended, which is the one moment its cache is fresh. */
  async finish(delta: Delta, wholeTurn: () => Promise<Delta | undefined>): Promise<void> {
    this.add(delta);
    const mixed = this.#mixed;
    const whole = mixed && (await wholeTurn());
    if (!mixed || !whole || !endsWith(mixed, whole)) return this.end(endingOf(delta));

    const turn = this.begin();
    const parts = withWhole(turn.parts, whole);
    const isOwn = ({ callId }: Tool) => parts.some(({ id }) => id === callId);
    this.#mixed = undefined;
    this.#put({ ...turn, parts });
    this.#recoverEarlier({
      text: textBefore(mixed, whole),
      tools: mixed.tools.filter((tool) => !isOwn(tool)),
    });
    this.end(endingOf({ text: whole.text && delta.text, tools: delta.tools.filter(isOwn) }));
  }

  end(ending: Ending): void {
    const turn = this.running;
    if (!turn) return;
    if (this.#mixed?.text) this.#release(this.#mixed.text, turn);
    this.#close(ending);
    // The text of a turn that was cut short surfaces in the next delta.
    this.#mixed = ending.outcome === 'incomplete' ? NOTHING : undefined;
    this.#startsOver = false;
  }

  /** Shows HRack's cached last turn where nothing better is known. */
  addCached(whole: Delta): void {
    if (!this.latest && !isEmpty(whole)) this.#insertEnded(whole, Date.now(), [notice('cached', CACHED)]);
  }

  /** Holds a delta back, and returns the part that surely belongs to the running turn. */
  #gather(mixed: Delta, delta: Delta, turn: Turn): Delta {
    this.#mixed = gathered(mixed, delta);
    const isFirst = isEmpty(mixed);
    const isKnown = (callId: string) => turn.parts.some((part) => part.id === callId);
    const tools = delta.tools.filter((tool) => !isFirst || isUnfinished(tool) || isKnown(tool.callId));
    return { ...delta, text: '', tools };
  }

  /** Shows held text that HRack could not help to split, less the turn before if that is known. */
  #release(held: string, turn: Turn): void {
    const before = textIn(this.#turns.at(-2)?.parts ?? []);
    const isKnown = before !== '' && held.startsWith(before);
    const parts = isKnown ? turn.parts : [...turn.parts, notice('mixed', MIXED)];
    this.#put({
      ...turn,
      parts: withDelta(parts, { text: isKnown ? held.slice(before.length) : held, tools: [] }),
    });
  }

  #recoverEarlier(earlier: Delta): void {
    if (isEmpty(earlier)) return;
    const before = this.#turns.at(-2);
    const wasCutShort = before?.outcome === 'incomplete';
    if (before && resumes(before, earlier) && (wasCutShort || isAllOf(before.parts, earlier)))
      this.#put({ ...before, parts: withWhole(before.parts, earlier) });
    else if (wasCutShort && before.reason !== UNSEEN.reason)
      this.#put({ ...before, parts: withDelta(before.parts, earlier) });
    else this.#insertEnded(earlier, this.begin().startedAt - 1, []);
  }

  #insertEnded(whole: Delta, startedAt: number, parts: Part[]): void {
    this.#put({ id: randomUUID(), startedAt, parts: withDelta(parts, whole), ...endingOf(whole) });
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
