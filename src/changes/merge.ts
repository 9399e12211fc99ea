import { t } from '../common/l10n.ts';
import { type Bytes, type Content, endedLike, isBinary, toBuffer, utf8 } from './bytes.ts';
import { applyHunks, type Hunk, hunksBetween, isBlank } from './hunks.ts';
import { combineLayouts, parseVersions, pickChanged, pickShared, render } from './layout.ts';
import { groupOverlaps, hasBothSides, type SidedHunk } from './overlaps.ts';
import { withSharedChanges } from './shared-changes.ts';

export interface Merged {
  /** Where there is a conflict, it has what `current` has. */
  readonly content: Content;
  readonly hasConflict: boolean;
  /** The content with both sides of each conflict between markers. A file that can have none is `incoming`. */
  readonly marked: Content;
  /** The base with the changes that both sides have. What is left to merge lies between it and `incoming`. */
  readonly base: Content;
}

interface Conflict {
  readonly current: readonly Bytes[];
  readonly incoming: readonly Bytes[];
}

/** A run of the base's lines that can be merged without a look at the rest. */
interface Region {
  readonly start: number;
  readonly end: number;
  readonly hunks: readonly SidedHunk[];
}

/**
 * Makes the change from `base` to `incoming` in `current`, which has changes of its own. Unlike diff3, it has
 * a conflict only where the same lines changed, and not where their neighbours did.
 */
export function merge(base: Content, current: Content, incoming: Content, label = t`Incoming`): Merged {
  if (incoming === current) return clean(current, current);
  if (current === base) return clean(incoming, base);
  if (incoming === base) return clean(current, base);
  if (base === null || current === null || incoming === null || [base, current, incoming].some(isBinary))
    return { content: current, hasConflict: true, marked: incoming, base };

  const [old, mine, theirs] = parseVersions(base, current, incoming);
  const regions = regionsOf(old.lines, sidedHunks(old.lines, mine.lines, theirs.lines)).map((region) => ({
    ...region,
    ...mergeRegion(old.lines, region),
  }));
  const linesWith = (linesOf: (region: (typeof regions)[number]) => readonly Bytes[]) =>
    applyHunks(
      old.lines,
      regions.map((region) => ({ ...region, lines: linesOf(region) })),
    );
  const layout = combineLayouts(pickChanged, old.layout, mine.layout, theirs.layout);
  const resolved = (resolve: (conflict: Conflict) => readonly Bytes[]) =>
    linesWith(({ pieces }) => pieces.flatMap((piece) => (isConflict(piece) ? resolve(piece) : piece)));

  const marker = (text: string) => endedLike(mine.lines[0] ?? '', utf8(`${text}\n`));
  const withMarkers = (conflict: Conflict) =>
    [
      marker(`<<<<<<< ${t`Yours`}`),
      conflict.current,
      marker('======='),
      conflict.incoming,
      marker(`>>>>>>> ${label}`),
    ].flat();
  const hasConflict = regions.some(({ pieces }) => pieces.some(isConflict));
  const sharedLayout = combineLayouts(pickShared, old.layout, mine.layout, theirs.layout);
  const content = render({ lines: resolved((conflict) => conflict.current), layout });
  return {
    content,
    hasConflict,
    marked: hasConflict
      ? render({ lines: resolved(withMarkers), layout: { ...layout, hasFinalNewline: true } })
      : content,
    base: render({ lines: linesWith(({ shared }) => shared), layout: sharedLayout }),
  };
}

const clean = (content: Content, base: Content): Merged => ({
  content,
  hasConflict: false,
  marked: content,
  base,
});

const isConflict = (piece: Bytes | Conflict): piece is Conflict => typeof piece !== 'string';

const sidedHunks = (
  base: readonly Bytes[],
  current: readonly Bytes[],
  incoming: readonly Bytes[],
): SidedHunk[] => [
  ...hunksBetween(base, current).map((hunk) => ({ ...hunk, side: 'current' as const })),
  ...hunksBetween(base, incoming).map((hunk) => ({ ...hunk, side: 'incoming' as const })),
];

/** Cuts the file at each line that occurs once and that neither side touched, which no diff can misplace. */
function regionsOf(base: readonly Bytes[], hunks: readonly SidedHunk[]): Region[] {
  const seen = new Set<Bytes>();
  const unsure = new Set(hunks.flatMap(({ start, end, lines }) => [...base.slice(start, end), ...lines]));
  for (const line of base) (seen.has(line) || isBlank(line) ? unsure : seen).add(line);
  const isUnsure = (index: number) => index >= 0 && index < base.length && unsure.has(base[index] ?? '');

  const regions: { start: number; end: number; hunks: SidedHunk[] }[] = [];
  for (const hunk of hunks.toSorted((a, b) => a.start - b.start)) {
    const last = regions.at(-1);
    if (last && hunk.start <= last.end) last.hunks.push(hunk);
    else {
      let { start, end } = hunk;
      while (isUnsure(start - 1)) start--;
      while (isUnsure(end)) end++;
      regions.push({ start, end, hunks: [hunk] });
    }
  }
  return regions;
}

function mergeRegion(all: readonly Bytes[], { start, end, hunks }: Region) {
  const base = all.slice(start, end);
  const { current, incoming } = sidesOf(all, hunks, start, end);
  if (!hasBothSides(hunks))
    return { shared: base, pieces: hunks[0]?.side === 'current' ? current : incoming };
  if (isSame(current, incoming)) return { shared: current, pieces: current };

  const shared = withSharedChanges(base, current, incoming);
  const pieces: (Bytes | Conflict)[][] = [];
  let reached = 0;
  for (const group of groupOverlaps(shared, sidedHunks(shared, current, incoming))) {
    const [from, to] = extentOf(group);
    const sides = sidesOf(shared, group, from, to);
    const isClean = !hasBothSides(group) || isSame(sides.current, sides.incoming);
    pieces.push(shared.slice(reached, from), isClean ? sides[group[0]?.side ?? 'current'] : [sides]);
    reached = to;
  }
  return { shared, pieces: [...pieces, shared.slice(reached)].flat() };
}

/** The lines from `start` up to `end` as each side has them. */
function sidesOf(base: readonly Bytes[], hunks: readonly SidedHunk[], start: number, end: number) {
  const as = (wanted: SidedHunk['side']) =>
    applyHunks(
      base,
      hunks.filter(({ side }) => side === wanted),
      start,
      end,
    );
  return { current: as('current'), incoming: as('incoming') };
}

const extentOf = (hunks: readonly Hunk[]): [number, number] => [
  hunks[0]?.start ?? 0,
  hunks.reduce((most, { end }) => Math.max(most, end), 0),
];

const isSame = (a: readonly Bytes[], b: readonly Bytes[]) => a.join('') === b.join('');

/** For a buffer, which holds text and not bytes. Conflicts are marked in it. */
export function mergeTyping(base: string, typed: string, onDisk: string) {
  const { marked, hasConflict } = merge(utf8(base), utf8(typed), utf8(onDisk), t`Agent`);
  // Text with a NUL in it has no markers, and the typing is what exists nowhere else.
  const text = hasConflict && marked === utf8(onDisk) ? typed : toBuffer(marked ?? '').toString();
  return { text, hasConflict };
}
