import type { Bytes } from './bytes.ts';
import { applyHunks, type Hunk, hunksBetween, sizeOf, tokensOf } from './hunks.ts';

/** Bounds each round of comparing, in steps of a diff. What is left untested past it can only be a conflict. */
const BUDGET = 2_000_000;

/** Whether new lines that stand in the place of removed ones are an edit of those. */
type IsEdit = (removed: readonly Bytes[], added: readonly Bytes[]) => boolean;

/**
 * Moves the changes that both sides have made into the base, where they are in nobody's way. A hunk that was
 * undone by hand is then no conflict, even if it has run together with typing on the next line.
 */
export function withSharedChanges(base: Bytes[], current: Bytes[], incoming: Bytes[]): Bytes[] {
  // The user may have removed an agent's line and typed another. Nothing may take the place of one they removed.
  const isAlike: IsEdit = (removed, added) => !tokensOf(removed).isDisjointFrom(tokensOf(added));
  let shared = base;
  for (const piecesOf of [(hunk: Hunk) => [hunk], linesFromTop, linesFromBottom]) {
    shared = absorb(shared, hunksBetween(shared, incoming).flatMap(piecesOf), current, isAlike);
    shared = absorb(shared, hunksBetween(shared, current).flatMap(piecesOf), incoming, () => true);
  }
  return shared;
}

/** Applies each of one side's hunks that the other side has too. */
function absorb(base: Bytes[], hunks: readonly Hunk[], other: Bytes[], isEdit: IsEdit): Bytes[] {
  const inOther = new Set(other);
  let result = base;
  let distance: number | undefined;
  let spent = 0;
  // From the end, so that the hunks still to come keep their places.
  for (const hunk of hunks.toReversed()) {
    if (spent > BUDGET || !hunk.lines.every((line) => inOther.has(line))) continue;
    distance ??= distanceOf(hunksBetween(base, other));
    spent += 20 * other.length + Math.min(distance, 1000) ** 2;
    const next = applyHunks(result, [hunk]);
    const left = hunksBetween(next, other);
    // Among lines that repeat, two diffs can place one change differently. The distance does not depend on that.
    if (distanceOf(left) !== distance - sizeOf(hunk)) continue;
    const inItsPlace = hunk.lines.length === 0 && left.find((each) => addsLinesAt(hunk.start, each));
    if (inItsPlace && isEdit(result.slice(hunk.start, hunk.end), inItsPlace.lines)) continue;
    [result, distance] = [next, distanceOf(left)];
  }
  return result;
}

const distanceOf = (hunks: readonly Hunk[]) => hunks.reduce((total, hunk) => total + sizeOf(hunk), 0);

const addsLinesAt = (place: number, { start, end, lines }: Hunk) =>
  start <= place && place <= end && lines.length > end - start;

/** A hunk as changes to single lines, as far as both of its sides reach. */
const linesFromTop = ({ start, end, lines }: Hunk): Hunk[] =>
  lines
    .slice(0, end - start)
    .map((line, index) => ({ start: start + index, end: start + index + 1, lines: [line] }));

function linesFromBottom({ start, end, lines }: Hunk): Hunk[] {
  const count = Math.min(lines.length, end - start);
  return linesFromTop({ start: end - count, end, lines: lines.slice(lines.length - count) });
}
