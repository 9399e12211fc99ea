import { messageOf } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { type Content, isBinary } from './bytes.ts';
import { type CombinedEdit, combineEdits, contentsOf, type Reversed, reverseEdits } from './combined-edit.ts';
import { readVersion } from './disk.ts';
import { caveatOf, type FileHistory } from './file-history.ts';
import { applyHunks, type Hunk, hunksBetween } from './hunks.ts';
import type { Journal, UndoRecord } from './journal.ts';
import { parseVersions, render } from './layout.ts';
import { merge } from './merge.ts';
import type { Buffers, FileWrite } from './write-files.ts';

/** What an undo or a redo would make of one file, on disk or in its buffer. */
export interface PlannedWrite extends FileWrite {
  /** Why it cannot be taken whole. `after` then has only the hunks that can. */
  readonly obstacle?: 'conflict' | 'missing';
  /** `after` with its conflicts marked, for showing. */
  readonly marked: Content;
  /** The edits that it takes back whole. */
  readonly keys: readonly string[];
  /** The file whose content it takes over. */
  readonly movedFrom?: string;
}

export interface Plan {
  /** Only those that change something. */
  readonly steps: readonly PlannedWrite[];
  /** What cannot be given back, or not exactly. */
  readonly caveats: readonly { readonly path: string; readonly caveat: string }[];
}

/** A change to one file that is to be taken back. */
interface Reversal extends CombinedEdit, Pick<PlannedWrite, 'path' | 'mode' | 'keys' | 'movedFrom'> {
  /** For a change that is more than the way from `before` to `after`. */
  reverseIn?(version: Content): Promise<Reversed>;
}

export async function planUndo(
  journal: Journal,
  files: readonly FileHistory[],
  buffers: Buffers,
): Promise<Plan> {
  const reversals: Reversal[] = [];
  const failures: Plan['caveats'][number][] = [];
  for (const file of files.filter(({ notUndone }) => notUndone.length > 0)) {
    const { path, notUndone } = file;
    try {
      const { mode, movedFrom } = notUndone[0] ?? {};
      reversals.push({
        ...{ path, mode, movedFrom },
        ...(await combineEdits(journal, file)),
        keys: notUndone.map(({ key }) => key),
        reverseIn: (version) => reverseEdits(journal, file, version),
      });
    } catch (error) {
      failures.push({ path, caveat: messageOf(error) });
    }
  }
  const { steps, caveats } = await planReversals(reversals, buffers, t`Undone`);
  const stepped = new Set(steps.map(({ path }) => path));
  const failed = new Map([...failures, ...caveats].map(({ path, caveat }) => [path, caveat]));
  return {
    steps,
    caveats: files.flatMap((file) => {
      const { path, unknown } = file;
      const caveat =
        failed.get(path) ?? (stepped.has(path) || unknown.length > 0 ? caveatOf(file) : undefined);
      return caveat ? { path, caveat } : [];
    }),
  };
}

export async function planRedo(journal: Journal, { writes }: UndoRecord, buffers: Buffers): Promise<Plan> {
  const reversals: Reversal[] = [];
  for (const { path, mode, movedFrom, ...refs } of writes) {
    reversals.push({ path, mode, movedFrom, keys: [], ...(await contentsOf(journal, refs)) });
  }
  return planReversals(reversals, buffers, t`Redone`);
}

async function planReversals(reversals: readonly Reversal[], buffers: Buffers, label: string): Promise<Plan> {
  const byPath = new Map(reversals.map((reversal) => [reversal.path, reversal]));
  const movedBackFrom = new Map<string, string>();
  const caveats: Plan['caveats'][number][] = [];
  const steps: PlannedWrite[] = [];
  // A file that was moved goes first, since what it holds now decides what comes back under its old name.
  for (const { path } of reversals.toSorted((a, b) => Number(!a.movedFrom) - Number(!b.movedFrom))) {
    try {
      let reversal = byPath.get(path) as Reversal;
      const origin = byPath.get(reversal.movedFrom ?? '');
      const carried = origin && carryBack(reversal, origin);
      if (carried) {
        reversal = { ...reversal, after: carried.present, reverseIn: undefined };
        byPath.set(origin.path, { ...origin, before: carried.content, reverseIn: undefined });
        movedBackFrom.set(origin.path, path);
      }
      steps.push(...(await stepsBack({ ...reversal, movedFrom: movedBackFrom.get(path) }, buffers, label)));
    } catch (error) {
      caveats.push({ path, caveat: messageOf(error) });
    }
  }
  return { steps, caveats };
}

/** What others have changed in a moved file goes with it to its old name. */
function carryBack(moved: Reversal, origin: Reversal) {
  const present = readVersion(moved.path).content;
  if (present === null || origin.after !== null) return undefined;
  const { content, hasConflict } = merge(moved.after, present, origin.before);
  return hasConflict ? undefined : { present, content };
}

/** Unsaved typing is the file as the user knows it. If the disk has moved on since, each loses what it has. */
async function stepsBack(reversal: Reversal, buffers: Buffers, label: string): Promise<PlannedWrite[]> {
  const { path, mode, keys, movedFrom } = reversal;
  const reverseIn = async (version: Content) =>
    (await reversal.reverseIn?.(version)) ?? merge(reversal.after, version, reversal.before, label);
  const stepTo = (before: Content, merged: Reversed, isUnsaved: boolean): PlannedWrite[] => {
    if (merged.content === before && !merged.hasConflict) return [];
    const isBlocked = isUnsaved && merged.content === null;
    const obstacle = isBlocked || merged.hasConflict ? (before === null ? 'missing' : 'conflict') : undefined;
    const after = isBlocked ? before : merged.content;
    return [{ path, before, after, marked: merged.marked, obstacle, isUnsaved, mode, keys, movedFrom }];
  };
  const onDisk = async () => {
    const present = readVersion(path).content;
    return stepTo(present, await reverseIn(present), false);
  };

  const typed = await buffers.read(path);
  if (typed === undefined) return onDisk();
  const base = await buffers.outdatedBase(path);
  let merged = await reverseIn(typed);
  // Typing on a line whose change the buffer never had is in nobody's way.
  if (merged.hasConflict && base !== undefined)
    merged = merge(base, typed, (await reverseIn(base)).content ?? base, label);
  const inBuffer = stepTo(typed, merged, true);
  return inBuffer.length > 0 && base === undefined ? inBuffer : [...inBuffer, ...(await onDisk())];
}

/** The part of a step that lies at a line of the file, counted from 0. */
export function atLine(step: PlannedWrite, line: number): PlannedWrite | undefined {
  const { before, after, marked } = step;
  if (before === null || after === null || marked === null || isBinary(before) || isBinary(marked))
    return step;
  const [undone, text] = parseVersions(after, before, after);
  const hunks = hunksBetween(text.lines, undone.lines);
  const hunk = hunkAt(hunks, line);
  if (hunk && hunks.length === 1 && !step.obstacle) return step;
  if (hunk) {
    const partly = render({ ...text, lines: applyHunks(text.lines, [hunk]) });
    return { ...step, after: partly, obstacle: undefined, keys: [] };
  }
  if (!step.obstacle) return hunks.length === 0 ? step : undefined;
  const [shown, same] = parseVersions(marked, before, marked);
  const markings = hunksBetween(same.lines, shown.lines);
  const opened = markings
    .findLast(({ start }) => start <= line)
    ?.lines.findLast((each) => /^[<>]{7} /.test(each));
  return opened?.startsWith('<') || hunkAt(markings, line) ? step : undefined;
}

const hunkAt = (hunks: readonly Hunk[], line: number) =>
  hunks.find(({ start, end }) => start <= line && line < end) ??
  // Lines that the agent removed lie between two others, and either of those will do.
  hunks.find(({ start, end }) => start === end && (line === start || line === start - 1));
