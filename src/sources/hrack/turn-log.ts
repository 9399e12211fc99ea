import { randomUUID } from 'node:crypto';
import type { Part, ToolCall, Turn } from '../../core/turn.ts';
import {
  type Ending,
  endingOf,
  isUnfinished,
  mayLackTools,
  notice,
  retells,
  textIn,
  toolsIn,
  withDelta,
  withWhole,
} from './parts.ts';
import type { Delta, TabInfo } from './protocol.ts';

const KEPT_TURNS = 50;
/** A turn with nothing but a prompt cannot be recognised, so it is taken up again only this soon. */
const RESUMABLE_FOR = 10 * 60_000;
const MIXED = 'This text may begin with the answer to the turn before.';
const CACHED = "Patchbay did not see this turn. It comes from HRack's cache and may not be the tab's newest.";

export const UNSEEN: Ending = {
  outcome: 'incomplete',
  reason: 'Patchbay did not see how this turn ended. The tab in HRack shows it.',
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
    this.#mixed = status === 'done' ? { text: '', tools: [] } : undefined;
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
    if (!mixed || !whole) return this.end(endingOf(delta));

    const turn = this.begin();
    const isOwn = new Set(whole.tools.map((tool) => tool.callId));
    const seen = new Set(toolsIn(turn.parts).map((call) => call.id));
    this.#mixed = undefined;
    this.#put({ ...turn, parts: withWhole(turn.parts, whole) });
    this.#recoverEarlier({
      text: mixed.text.endsWith(whole.text) ? mixed.text.slice(0, mixed.text.length - whole.text.length) : '',
      tools: mixed.tools.filter(({ callId }) => !isOwn.has(callId) && !seen.has(callId)),
    });
    const tools = delta.tools.filter(({ callId }) => isOwn.has(callId) || seen.has(callId));
    this.end(endingOf({ text: whole.text && delta.text, tools }));
  }

  end(ending: Ending): void {
    const turn = this.running;
    if (!turn) return;
    const text = this.#mixed?.text;
    if (text)
      this.#put({ ...turn, parts: withDelta([...turn.parts, notice('mixed', MIXED)], { text, tools: [] }) });
    this.#close(ending);
    // The text of a turn that was cut short surfaces in the next delta.
    this.#mixed = ending.outcome === 'incomplete' ? { text: '', tools: [] } : undefined;
    this.#startsOver = false;
  }

  /** Shows HRack's cached last turn where nothing better is known. */
  addCached(whole: Delta): void {
    if (!this.latest && !isEmpty(whole)) this.#insertEnded(whole, Date.now(), [notice('cached', CACHED)]);
  }

  /** Holds a delta back, and returns the part that surely belongs to the running turn. */
  #gather(mixed: Delta, delta: Delta, turn: Turn): Delta {
    this.#mixed = { text: mixed.text + delta.text, tools: [...mixed.tools, ...delta.tools] };
    const isFirst = isEmpty(mixed);
    const isKnown = (callId: string) => turn.parts.some((part) => part.id === callId);
    const tools = delta.tools.filter((tool) => !isFirst || isUnfinished(tool) || isKnown(tool.callId));
    return { ...delta, text: '', tools };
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
        ? { ...part, status: 'failed', output: 'HRack did not report a result.' }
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

const isEmpty = ({ text, tools }: Delta): boolean => !text && tools.length === 0;

const isAllOf = (parts: readonly Part[], whole: Delta): boolean =>
  toolsIn(parts).length > 0 || textIn(parts) === whole.text;

const resumes = (turn: Turn, whole: Delta): boolean =>
  turn.parts.length > 0
    ? retells(turn.parts, whole)
    : turn.prompt === undefined || Date.now() - turn.startedAt < RESUMABLE_FOR;
