import { t } from '../core/l10n.ts';
import { type Bytes, bomOf, type Content, endedLike, isBinary, linesOf, utf8 } from './bytes.ts';
import { applyHunks, type Hunk, hunksBetween } from './hunks.ts';

export interface Merged {
  /** After a conflict this is only for showing: it has both sides between markers, where it can. */
  readonly content: Content;
  readonly hasConflict: boolean;
}

/** A hunk, and all the lines among which it could as well have been placed. */
interface Claim extends Hunk {
  readonly isKept: boolean;
  readonly from: number;
  readonly to: number;
}

/**
 * Makes the change from `base` to `incoming` in `current`, which has changes of its own. Unlike diff3, it
 * lets changes to neighbouring lines stand side by side.
 */
export function merge(base: Content, current: Content, incoming: Content, label = t`Incoming`): Merged {
  if (current === base) return { content: incoming, hasConflict: false };
  if (incoming === base || incoming === current) return { content: current, hasConflict: false };
  if (base === null || current === null || incoming === null || [base, current, incoming].some(isBinary))
    return { content: incoming, hasConflict: true };

  const lines = linesOf(base);
  const claims = (side: Bytes, isKept: boolean) =>
    hunksBetween(lines, linesOf(side)).map((hunk) => ({ ...hunk, ...reachOf(hunk, lines), isKept }));
  const marker = (text: string) => endedLike(current, utf8(`${text}\n`));
  const ended = (side: Bytes[]) => side.map((line) => (line.endsWith('\n') ? line : line + marker('')));

  let hasConflict = false;
  const hunks = rivals([...claims(current, true), ...claims(incoming, false)]).flatMap((group): Hunk[] => {
    const [kept, brought] = [group.filter(({ isKept }) => isKept), group.filter(({ isKept }) => !isKept)];
    if (kept.length === 0 || brought.length === 0) return group;
    const start = group.reduce((least, claim) => Math.min(least, claim.start), lines.length);
    const end = group.reduce((most, claim) => Math.max(most, claim.end), 0);
    const [mine, theirs] = [applyHunks(lines, kept, start, end), applyHunks(lines, brought, start, end)];
    if (mine.join('') === theirs.join('')) return kept;
    hasConflict = true;
    const sides = [marker(`<<<<<<< ${t`Yours`}`), ended(mine), marker('======='), ended(theirs)];
    return [{ start, end, lines: [...sides.flat(), marker(`>>>>>>> ${label}`)] }];
  });
  const bom = bomOf(bomOf(current) === bomOf(base) ? incoming : current);
  return { content: bom + applyHunks(lines, hunks).join(''), hasConflict };
}

/** Among lines that repeat, a diff cannot tell which of them was added or removed. */
function reachOf({ start, end, lines: added }: Hunk, lines: readonly Bytes[]): { from: number; to: number } {
  // Whatever followed a last line that has no ending would run into it.
  if (added.at(-1)?.endsWith('\n') === false) return { from: start, to: Number.POSITIVE_INFINITY };
  if (end > start && added.length > 0) return { from: start, to: end };
  const block = added.length > 0 ? added : lines.slice(start, end);
  let [up, down] = [0, 0];
  while (lines[start - 1 - up] === block.at(-1 - (up % block.length))) up++;
  while (lines[end + down] === block[down % block.length]) down++;
  return { from: start - up, to: end + down };
}

/** Groups the claims that get in each other's way, all in the order of their lines. */
function rivals(claims: readonly Claim[]): Claim[][] {
  // An incoming insertion has no line of its own, so it needs those on both sides to be as they were.
  const spans = claims.map((claim) => {
    const margin = !claim.isKept && claim.start === claim.end ? 0.5 : 0;
    return { claim, from: claim.from - margin, to: claim.to + margin };
  });
  const groups: Claim[][] = [];
  let reached = Number.NEGATIVE_INFINITY;
  for (const { claim, from, to } of spans.sort((a, b) => a.from - b.from || a.to - b.to)) {
    if (from < reached) groups.at(-1)?.push(claim);
    else groups.push([claim]);
    reached = Math.max(reached, to);
  }
  return groups.map((group) => group.sort((a, b) => a.start - b.start || a.end - b.end));
}
