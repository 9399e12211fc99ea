import { parsePatch } from 'diff';
import { asAgentReads, type Bytes, bomOf, endedLike, linesOf, utf8, withLf } from './bytes.ts';
import { applyHunks, type Hunk } from './hunks.ts';

export type Side = 'old' | 'new';

interface Line {
  /** Absent on a line that both sides have. */
  readonly side?: Side;
  text: Bytes;
}

interface PatchHunk extends Record<Side, number> {
  readonly lines: readonly Line[];
}

const SIDES: Record<string, Side> = { '-': 'old', '+': 'new' };

/**
 * A unified diff as OpenCode reports it: without the indentation that all its lines share, without a byte
 * order mark, and from 1.x's edit tool without carriage returns. The file itself has to supply those.
 */
export class ReportedPatch {
  readonly #hunks: readonly PatchHunk[];
  /** Each version of a file is tried against each other one. */
  readonly #rests = { old: new Map<Bytes, Bytes | undefined>(), new: new Map<Bytes, Bytes | undefined>() };

  constructor(patch: string) {
    this.#hunks = (parsePatch(patch)[0]?.hunks ?? []).map((hunk) => {
      const lines: Line[] = [];
      for (const line of hunk.lines) {
        const last = lines.at(-1);
        if (last && line.startsWith('\\')) last.text = last.text.slice(0, -1);
        else lines.push({ side: SIDES[line.charAt(0)], text: utf8(`${line.slice(1)}\n`) });
      }
      return { old: hunk.oldStart - 1, new: hunk.newStart - 1, lines };
    });
  }

  /** Turns a file that shows one side of the patch into the other. Undefined if it does not show it. */
  turn(file: Bytes, from: Side): Bytes | undefined {
    const lines = linesOf(file);
    const hunks = this.#locate(lines, from);
    return hunks && bomOf(file) + applyHunks(lines, hunks).join('');
  }

  /** Whether the patch is all that lies between these two. */
  explains(before: Bytes, after: Bytes): boolean {
    const rest = before === after ? undefined : this.#untouched(after, 'new');
    return rest !== undefined && rest === this.#untouched(before, 'old');
  }

  #untouched(file: Bytes, side: Side): Bytes | undefined {
    const known = this.#rests[side];
    if (!known.has(file)) {
      const lines = linesOf(asAgentReads(file));
      const cuts = this.#locate(lines, side)?.map((hunk) => ({ ...hunk, lines: [] }));
      known.set(file, cuts && applyHunks(lines, cuts).join(''));
    }
    return known.get(file);
  }

  #locate(lines: readonly Bytes[], side: Side): Hunk[] | undefined {
    const found: Hunk[] = [];
    let shift = 0;
    for (const hunk of this.#hunks) {
      const wanted = hunk.lines.filter((line) => (line.side ?? side) === side).map(({ text }) => text);
      const start = place(lines, wanted, hunk[side] + shift, found.at(-1)?.end ?? 0);
      if (start === undefined) return undefined;
      shift = start - hunk[side];
      const end = start + wanted.length;
      found.push({ start, end, lines: otherSide(hunk, side, lines.slice(start, end), wanted) });
    }
    return found;
  }
}

/** Where the patch says, or else the one place that fits. */
function place(lines: readonly Bytes[], wanted: Bytes[], stated: number, first: number): number | undefined {
  // A side with no line, not even for context, is an empty file.
  if (wanted.length === 0) return lines.length === 0 ? 0 : undefined;
  const bare = wanted.map(trim);
  const fits = (start: number) =>
    bare.every((text, index) => start + index < lines.length && trim(lines[start + index] ?? '') === text) &&
    indentLost(lines.slice(start, start + wanted.length), wanted) !== undefined;
  if (stated >= first && fits(stated)) return stated;
  const [only, another] = lines.keys().drop(first).filter(fits).take(2);
  return another === undefined ? only : undefined;
}

/** `String.trim` would also take the byte A0, which is part of many characters. */
const trim = (line: Bytes) => line.replace(/^[ \t]+|\r?\n?$/g, '');

const indentOf = (line: Bytes) => /^[ \t]*/.exec(line)?.[0] ?? '';

/** Undefined unless every line lost as much as the others. */
function indentLost(lines: readonly Bytes[], wanted: readonly Bytes[]): Bytes | undefined {
  const losses = lines.flatMap((line, index) => {
    const [whole, kept] = [indentOf(line), indentOf(wanted[index] ?? '')];
    if (!trim(line)) return [];
    return whole.endsWith(kept) ? whole.slice(0, whole.length - kept.length) : undefined;
  });
  return losses.every((loss) => loss !== undefined && loss.length === losses[0]?.length)
    ? (losses[0] ?? '')
    : undefined;
}

function otherSide(hunk: PatchHunk, side: Side, present: Bytes[], wanted: Bytes[]): Bytes[] {
  const indent = indentLost(present, wanted) ?? '';
  const hasOwnEndings = wanted.some((text) => text.endsWith('\r\n'));
  let index = 0;
  return hunk.lines.flatMap((line) => {
    if (line.side === side || !line.side) index++;
    if (line.side === side) return [];
    if (!line.side) return present[index - 1] ?? '';
    const isBlank = withLf(line.text) === '\n';
    const text = isBlank ? line.text : indent + line.text;
    // Trimming takes the carriage return of an empty line for indentation.
    if (hasOwnEndings && !(isBlank && indent)) return text;
    const neighbour = [present[index], present[index - 1], present[0]].find((each) => each?.endsWith('\n'));
    return endedLike(neighbour ?? '', text);
  });
}
