import type { Bytes } from './bytes.ts';
import { type Hunk, isBlank, isInsertion, tokensOf } from './hunks.ts';

export interface SidedHunk extends Hunk {
  readonly side: 'current' | 'incoming';
}

/** A hunk, and the lines that it needs to itself. */
interface PlacedHunk extends SidedHunk {
  readonly from: number;
  readonly to: number;
}

/** Past this many, the hunks of one overlap are left as the diff gave them. */
const MOST_HUNKS_REARRANGED = 200;

/** Groups the hunks that change the same lines, all in the order of their lines. */
export function groupOverlaps(base: readonly Bytes[], hunks: readonly SidedHunk[]): SidedHunk[][] {
  return killTaggedProcesses(hunks.map((hunk) => withReach(hunk, base))).flatMap((group) => {
    if (!hasBothSides(group) || group.length > MOST_HUNKS_REARRANGED) return [group];
    for (const [index, hunk] of group.entries())
      group[index] = atBlankLine(hunk, base, group.toSpliced(index, 1)) ?? hunk;
    return killTaggedProcesses(group.flatMap((hunk) => splitAtInsertions(hunk, base, group)));
  });
}

export const hasBothSides = (group: readonly SidedHunk[]): boolean =>
  group.some(({ side }) => side !== group[0]?.side);

function killTaggedProcesses(hunks: readonly PlacedHunk[]): PlacedHunk[][] {
  const groups: PlacedHunk[][] = [];
  let reached = 0;
  let previous: PlacedHunk | undefined;
  for (const hunk of hunks.toSorted((a, b) => a.from - b.from || a.to - b.to || bySide(a, b))) {
    if (previous && (hunk.from < reached || isRetyped(previous, hunk))) groups.at(-1)?.push(hunk);
    else groups.push([hunk]);
    reached = Math.max(reached, hunk.to);
    previous = hunk;
  }
  return groups.map((group) => group.sort((a, b) => a.start - b.start || a.end - b.end));
}

/** Of two insertions at one place, the one that is already there stays first. */
const bySide = (a: SidedHunk, b: SidedHunk) => Number(b.side === 'current') - Number(a.side === 'current');

/** Two insertions at one place that are mostly the same words are two versions of one text. */
function isRetyped(a: Hunk, b: Hunk): boolean {
  if (!isInsertion(a) || !isInsertion(b) || a.start !== b.start) return false;
  const [ofA, ofB] = [tokensOf(a.lines), tokensOf(b.lines)];
  return (
    a.lines.join('') === b.lines.join('') || ofA.intersection(ofB).size * 2 > Math.max(ofA.size, ofB.size)
  );
}

/** The lines that a hunk only adds or only removes. Empty for one that does both. */
const blockOf = (hunk: Hunk, base: readonly Bytes[]) =>
  isInsertion(hunk) ? hunk.lines : hunk.lines.length === 0 ? base.slice(hunk.start, hunk.end) : [];

/** Among lines that repeat, a diff cannot tell which of them was added or removed, so a hunk needs them all. */
function withReach(hunk: SidedHunk, base: readonly Bytes[]): PlacedHunk {
  const block = blockOf(hunk, base);
  let [up, down] = [0, 0];
  if (block.length > 0) {
    while (base[hunk.start - 1 - up] === block.at(-1 - (up % block.length))) up++;
    while (base[hunk.end + down] === block[down % block.length]) down++;
  }
  return { ...hunk, from: hunk.start - up, to: hunk.end + down };
}

/** People add and remove blocks that begin or end at a blank line. This finds such a place that is free. */
function atBlankLine(hunk: PlacedHunk, base: readonly Bytes[], others: readonly Hunk[]) {
  const block = blockOf(hunk, base);
  if (block.length === 0) return undefined;
  for (let shift = hunk.from - hunk.start; shift <= hunk.to - hunk.end; shift++) {
    const [start, end, turn] = [hunk.start + shift, hunk.end + shift, shift % block.length];
    if (![block.at(turn), block.at(turn - 1)].some((line) => line !== undefined && isBlank(line))) continue;
    if (others.some((other) => other.start < end && start < other.end)) continue;
    const lines = [...hunk.lines.slice(turn), ...hunk.lines.slice(0, turn)];
    return { ...hunk, start, end, lines, from: start, to: end };
  }
  return undefined;
}

/** Two changed lines make one hunk, and the other side may have a line to put between them. */
function splitAtInsertions(hunk: PlacedHunk, base: readonly Bytes[], group: readonly Hunk[]): PlacedHunk[] {
  const insertion = group.find(
    (other) => isInsertion(other) && hunk.start < other.start && other.end < hunk.end,
  );
  const count = insertion && linesAbove(insertion, hunk, base);
  if (!insertion || count === undefined) return [hunk];
  const place = insertion.start;
  const upper = { ...hunk, end: place, to: place, lines: hunk.lines.slice(0, count) };
  const lower = { ...hunk, start: place, from: place, lines: hunk.lines.slice(count) };
  return [upper, ...splitAtInsertions(lower, base, group)];
}

/** How many of a hunk's new lines stand for the old ones above an insertion. Undefined if that cannot be told. */
function linesAbove(
  insertion: Hunk,
  { start, end, lines }: Hunk,
  base: readonly Bytes[],
): number | undefined {
  const [above, below] = [
    tokensOf(base.slice(start, insertion.start)),
    tokensOf(base.slice(insertion.start, end)),
  ];
  // Words that the inserted lines have too are common around here, and tell nothing.
  const common = tokensOf(insertion.lines);
  const leanings = lines.map((line) => {
    const words = tokensOf([line]).difference(common);
    return Math.sign(words.intersection(below).size - words.intersection(above).size);
  });
  const count = leanings.lastIndexOf(-1) + 1;
  const firstBelow = leanings.indexOf(1);
  const isClear = lines.length > 0 && count === (firstBelow < 0 ? lines.length : firstBelow);
  if (isClear) return count;
  return lines.length === end - start ? insertion.start - start : undefined;
}
