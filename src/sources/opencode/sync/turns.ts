import { isDeepStrictEqual } from 'node:util';
import { t } from '../../../common/l10n.ts';
import type { SourceStore } from '../../../model/source-store.ts';
import type { Transcript } from '../../../model/transcript.ts';
import type { Part, ToolCall, Turn, TurnHead } from '../../../model/turn.ts';
import { type Ending, type Paged, storeId, type UserPrompt } from '../server.ts';

const UNENDED: Ending = { outcome: 'incomplete', reason: t`OpenCode recorded no ending for this turn.` };

/** Writes the transcripts of OpenCode's sessions. */
export class Turns {
  readonly #store: SourceStore;
  /** Keyed weakly, so that a transcript that the store drops starts again from its newest page. */
  #older = new WeakMap<Transcript, Paged<Turn>['older']>();
  readonly #lastRead = new WeakMap<Transcript, readonly Turn[]>();
  readonly #notices = new Map<string, string>();

  constructor(store: SourceStore) {
    this.#store = store;
  }

  /** A remark to open the session's next turn with. */
  announce(sessionId: string, text: string): void {
    this.#notices.set(sessionId, text);
  }

  begin(sessionId: string, { id, at, text }: UserPrompt): void {
    const transcript = this.#of(sessionId);
    if (!transcript.turns.findLast((turn) => turn.id === id)?.outcome)
      transcript.apply({ type: 'turn', head: { id, startedAt: at, prompt: text } });
    const notice = this.#notices.get(sessionId);
    this.#notices.delete(sessionId);
    if (notice)
      transcript.apply({
        type: 'part',
        turnId: id,
        part: { kind: 'notice', id: `${id}/notice`, text: notice },
      });
  }

  put(sessionId: string, part: Part): void {
    const turnId = this.#openTurn(sessionId, part.id)?.id;
    if (turnId) this.#of(sessionId).apply({ type: 'part', turnId, part });
  }

  append(sessionId: string, partId: string, text: string): void {
    const turnId = this.#openTurn(sessionId, partId)?.id;
    if (turnId) this.#of(sessionId).apply({ type: 'append', turnId, partId, text });
  }

  call(sessionId: string, partId: string | undefined): ToolCall | undefined {
    const part = this.#openTurn(sessionId, partId)?.parts.findLast(({ id }) => id === partId);
    return part?.kind === 'tool' ? part : undefined;
  }

  /** Takes in the newest page, whose last turn is left open for `end` or `reopen` to decide. */
  merge(sessionId: string, { items, older }: Paged<Turn>): void {
    const transcript = this.#of(sessionId);
    // After a long gap the page may not reach back to what is held, so paging starts over from it.
    const joins = this.#older.has(transcript) && transcript.turns.some((turn) => turn.id === items[0]?.id);
    if (!joins) this.#older.set(transcript, older);
    const turns = items.map((turn, index) =>
      index === items.length - 1
        ? { ...turn, outcome: undefined, reason: undefined }
        : ended(turn, transcript),
    );
    // Each reading brings the same earlier turns again, which a view would have to take in and draw anew.
    const before = this.#lastRead.get(transcript)?.slice(0, -1) ?? [];
    const news = turns.filter(
      (turn) =>
        !isDeepStrictEqual(
          turn,
          before.find(({ id }) => id === turn.id),
        ),
    );
    this.#lastRead.set(transcript, turns);
    transcript.apply({ type: 'page', turns: news, hasOlder: joins ? undefined : Boolean(older) });
  }

  async loadOlder(sessionId: string): Promise<void> {
    const transcript = this.#of(sessionId);
    const page = await this.#older.get(transcript)?.();
    if (!page) return;
    this.#older.set(transcript, page.older);
    const turns = page.items.map((turn) => ended(turn, transcript));
    transcript.apply({ type: 'page', turns, hasOlder: Boolean(page.older) });
  }

  /** A way to older turns is good for one connection only. */
  forgetPages(): void {
    this.#older = new WeakMap();
  }

  canPage(sessionId: string): boolean {
    return this.#older.has(this.#of(sessionId));
  }

  /** Closes a turn, by default the last one held. The server's text replaces what was pieced together. */
  end(sessionId: string, ending: Ending, recorded?: Turn): void {
    const transcript = this.#of(sessionId);
    const held = transcript.turns.findLast((turn) => !recorded || turn.id === recorded.id);
    if (!held || (held.outcome && !recorded)) return;
    const final = new Map(recorded?.parts.map((part) => [part.id, part]));
    for (const part of held.parts) {
      const twin = final.get(part.id);
      const differs =
        twin && twin.kind !== 'tool' && part.kind !== 'tool' && twin.text && twin.text !== part.text;
      const settled = differs ? twin : cutShort(part);
      if (settled !== part) transcript.apply({ type: 'part', turnId: held.id, part: settled });
    }
    transcript.apply({
      type: 'turn',
      head: { ...headOf(held), ...ending },
    });
  }

  /** For a turn that was given up as interrupted and turns out to run. */
  reopen(sessionId: string, turn: Turn): void {
    const { id, parts } = turn;
    const transcript = this.#of(sessionId);
    if (!transcript.turns.findLast((turn) => turn.id === id)?.outcome) return;
    transcript.apply({ type: 'turn', head: headOf(turn) });
    for (const part of parts) if (part.kind === 'tool') transcript.apply({ type: 'part', turnId: id, part });
  }

  /** The last turn, unless a prompt cut in while this part streamed. Late events find a closed one. */
  #openTurn(sessionId: string, partId: string | undefined): Turn | undefined {
    const { turns } = this.#of(sessionId);
    const [previous, last] = [turns.at(-2), turns.at(-1)];
    const holds = (turn?: Turn) => turn?.parts.findLast((part) => part.id === partId);
    const turn = !holds(last) && holds(previous) ? previous : last;
    return turn?.outcome ? undefined : turn;
  }

  #of(sessionId: string): Transcript {
    return this.#store.transcript(storeId(sessionId));
  }
}

/** A turn that a later one follows is over, whether or not its history says how. */
function ended(turn: Turn, transcript: Transcript): Turn {
  const known = turn.outcome || transcript.turns.findLast(({ id }) => id === turn.id)?.outcome;
  return { ...turn, ...(known ? {} : UNENDED), parts: turn.parts.map(cutShort) };
}

const headOf = ({ parts, outcome, reason, ...head }: Turn): TurnHead => head;

const cutShort = (part: Part): Part =>
  part.kind === 'tool' && part.status === 'running' ? { ...part, status: 'failed' } : part;
