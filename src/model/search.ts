import type { Turn } from './turn.ts';

const CONTEXT = { before: 30, after: 120 };

export interface Hit {
  readonly turnId: string;
  /** Absent for a hit in the prompt. */
  readonly partId?: string;
  readonly query: string;
  /** How many matches come before it in the same part. */
  readonly ordinal: number;
  readonly context: string;
}

export const literally = (query: string): RegExp =>
  new RegExp(query.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'), 'giu');

/** Every place where the words occur, in any case, newest turn first. */
export function* search(turns: readonly Turn[], query: string): Generator<Hit> {
  const pattern = literally(query);
  for (const { id: turnId, prompt = '', parts } of turns.toReversed()) {
    const texts = parts.map((part) => ({
      partId: part.id,
      text:
        part.kind === 'tool' ? `${part.patch ?? (part.subject || part.input)}\n${part.output}` : part.text,
    }));
    for (const { partId, text } of [{ partId: undefined, text: prompt }, ...texts]) {
      yield* text.matchAll(pattern).map(({ index }, ordinal) => {
        const context = text.slice(Math.max(index - CONTEXT.before, 0), index + CONTEXT.after);
        return { turnId, partId, query, ordinal, context };
      });
    }
  }
}
