import { diffArrays } from 'diff';
import type { Bytes } from './bytes.ts';

/** Comparing costs the square of this. Past it, all that lies between the common ends is one hunk. */
const MOST_MOVED_LINES = 1000;

/** Puts `lines` in the place of the lines from `start` up to `end`. */
export interface Hunk {
  readonly start: number;
  readonly end: number;
  readonly lines: readonly Bytes[];
}

export function hunksBetween(from: readonly Bytes[], to: readonly Bytes[]): Hunk[] {
  const shorter = Math.min(from.length, to.length);
  let head = 0;
  while (head < shorter && from[head] === to[head]) head++;
  let tail = 0;
  while (head + tail < shorter && from.at(-1 - tail) === to.at(-1 - tail)) tail++;

  const [left, right] = [from.slice(head, from.length - tail), to.slice(head, to.length - tail)];
  const hunks: Hunk[] = [];
  let [start, next] = [0, 0];
  for (const [end, stop] of [...commonLines(left, right), [left.length, right.length] as const]) {
    if (end > start || stop > next)
      hunks.push({ start: head + start, end: head + end, lines: right.slice(next, stop) });
    [start, next] = [end + 1, stop + 1];
  }
  return hunks;
}

/** Where each line that stays is on either side. Lines found on one side only need no comparing. */
function commonLines(left: readonly Bytes[], right: readonly Bytes[]): (readonly [number, number])[] {
  const shared = (lines: readonly Bytes[], others: Set<Bytes>) =>
    lines.flatMap((line, index) => (others.has(line) ? index : []));
  const [inLeft, inRight] = [shared(left, new Set(right)), shared(right, new Set(left))];
  const runs = diffArrays(
    inLeft.map((index) => left[index]),
    inRight.map((index) => right[index]),
    { maxEditLength: MOST_MOVED_LINES },
  );
  const pairs: [number, number][] = [];
  let [l, r] = [0, 0];
  for (const { added, removed, count } of runs ?? []) {
    if (added) r += count;
    else if (removed) l += count;
    else for (let left = count; left > 0; left--) pairs.push([inLeft[l++] ?? 0, inRight[r++] ?? 0]);
  }
  return pairs;
}

/** The lines from `start` up to `end`, with hunks that are in order and lie among them. */
export function applyHunks(
  lines: readonly Bytes[],
  hunks: readonly Hunk[],
  start = 0,
  end = lines.length,
): Bytes[] {
  const pieces = hunks.flatMap((hunk, index) => [
    lines.slice(hunks[index - 1]?.end ?? start, hunk.start),
    hunk.lines,
  ]);
  return [...pieces, lines.slice(hunks.at(-1)?.end ?? start, end)].flat();
}

/** How many lines a hunk removes and adds. */
export const sizeOf = ({ start, end, lines }: Hunk): number => end - start + lines.length;

export const isInsertion = ({ start, end }: Hunk): boolean => start === end;

export const isBlank = (line: Bytes): boolean => /^[ \t\r]*\n?$/.test(line);

/** What tells whether lines are versions of each other. A script without spaces counts by the character. */
export const tokensOf = (lines: readonly Bytes[]): Set<Bytes> =>
  new Set(lines.join('').match(/[A-Z]?[a-z]+|[A-Z]+|\d+|[\x80-\xff]{1,3}/g));
