import { Emitter } from '../common/emitter.ts';
import type { Part, Turn, TurnHead } from './turn.ts';

export type TranscriptChange =
  /** Turns loaded from the source. They merge by id with what events have brought meanwhile. */
  | { readonly type: 'page'; readonly turns: readonly Turn[]; readonly hasOlder?: boolean }
  /** Replaces all that is held. */
  | { readonly type: 'reset'; readonly turns: readonly Turn[]; readonly hasOlder: boolean }
  /** Adds a turn, or replaces its head and keeps its parts. */
  | { readonly type: 'turn'; readonly head: TurnHead }
  | { readonly type: 'part'; readonly turnId: string; readonly part: Part }
  | { readonly type: 'append'; readonly turnId: string; readonly partId: string; readonly text: string };

interface HeldTurn extends Turn {
  readonly parts: Part[];
}

/** The turns of one session. A client and its page keep copies by applying the same changes in the same order. */
export class Transcript {
  #turns: HeldTurn[] = [];
  #hasOlder = false;
  readonly #changed = new Emitter<TranscriptChange>();
  readonly onChange = this.#changed.on;

  get turns(): readonly Turn[] {
    return this.#turns;
  }

  get hasOlder(): boolean {
    return this.#hasOlder;
  }

  /** The change that makes another transcript equal to this one as it is now. */
  snapshot(): TranscriptChange {
    const turns = this.#turns.map((turn) => ({ ...turn, parts: [...turn.parts] }));
    return { type: 'reset', turns, hasOlder: this.#hasOlder };
  }

  apply(change: TranscriptChange): void {
    switch (change.type) {
      case 'reset':
      case 'page':
        if (change.type === 'reset') this.#turns = [];
        this.#mergePage(change.turns);
        this.#hasOlder = change.hasOlder ?? this.#hasOlder;
        break;
      case 'turn':
        this.#putHead(change.head);
        break;
      case 'part':
        this.#updatePart(change.turnId, change.part.id, () => change.part);
        break;
      case 'append':
        this.#updatePart(change.turnId, change.partId, (part) =>
          part && part.kind !== 'tool' ? { ...part, text: part.text + change.text } : part,
        );
        break;
    }
    this.#changed.emit(change);
  }

  #mergePage(loaded: readonly Turn[]): void {
    const turns = new Map(this.#turns.map((turn) => [turn.id, turn]));
    for (const turn of loaded) {
      const held = turns.get(turn.id);
      const ending = turn.outcome || !held ? {} : { outcome: held.outcome, reason: held.reason };
      turns.set(turn.id, { ...turn, ...ending, parts: mergeParts(turn.parts, held?.parts ?? []) });
    }
    this.#turns = [...turns.values()].sort((a, b) => a.startedAt - b.startedAt);
  }

  #putHead(head: TurnHead): void {
    const index = lastIndexOfId(this.#turns, head.id);
    const held = this.#turns[index];
    if (held) this.#turns[index] = { ...head, parts: held.parts };
    else this.#mergePage([{ ...head, parts: [] }]);
  }

  #updatePart(turnId: string, partId: string, update: (held?: Part) => Part | undefined): void {
    const parts = this.#turns[lastIndexOfId(this.#turns, turnId)]?.parts;
    if (!parts) return;
    const index = lastIndexOfId(parts, partId);
    const part = update(parts[index]);
    if (part) parts[index < 0 ? parts.length : index] = part;
  }
}

/** One change for two pieces of text that follow each other. Undefined for any other pair. */
export const joinAppends = (
  first: TranscriptChange | undefined,
  second: TranscriptChange,
): TranscriptChange | undefined =>
  first?.type === 'append' &&
  second.type === 'append' &&
  first.partId === second.partId &&
  first.turnId === second.turnId
    ? { ...first, text: first.text + second.text }
    : undefined;

/** Streaming happens at the end, so searching from there costs the same however long the list is. */
const lastIndexOfId = (items: readonly { id: string }[], id: string): number =>
  items.findLastIndex((item) => item.id === id);

function mergeParts(loaded: readonly Part[], held: readonly Part[]): Part[] {
  const parts = new Map(loaded.map((part) => [part.id, part]));
  for (const part of held) {
    const twin = parts.get(part.id);
    if (!twin || isAhead(part, twin)) parts.set(part.id, part);
  }
  return [...parts.values()];
}

/** A loaded page can be older than the last event, and holds no text that is still streaming. */
function isAhead(held: Part, loaded: Part): boolean {
  if (held.kind === 'tool')
    return loaded.kind === 'tool' && loaded.status === 'running' && held.status !== 'running';
  return loaded.kind !== 'tool' && held.text.length > loaded.text.length;
}
