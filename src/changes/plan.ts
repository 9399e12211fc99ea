import { t } from '../core/l10n.ts';
import { messageOf } from '../core/problem.ts';
import { type Bytes, bomOf, type Content, isBinary, linesOf } from './bytes.ts';
import { readVersion } from './disk.ts';
import { applyHunks, hunksBetween } from './hunks.ts';
import type { Journal, UndoRecord } from './journal.ts';
import { merge } from './merge.ts';
import { caveatOf, type FileHistory, type Net, netOf } from './net.ts';

/** The editor's side of a file. */
export interface Buffers {
  /** What saving would write, if the file has unsaved typing. */
  read(path: string): Promise<Bytes | undefined>;
  /** Fails unless the buffer still holds `from`. */
  write(path: string, from: Bytes, to: Bytes): Promise<void>;
}

/** What an undo or a redo would make of one file. */
export interface Step {
  readonly path: string;
  readonly before: Content;
  readonly after: Content;
  readonly mode?: number;
  readonly isUnsaved: boolean;
  /** `after` is then only for showing. */
  readonly hasConflict: boolean;
  /** The edits that it takes back whole. */
  readonly keys: readonly string[];
}

export interface Plan {
  /** Only those that change something. */
  readonly steps: readonly Step[];
  /** What cannot be given back, or not exactly. */
  readonly caveats: readonly { readonly path: string; readonly caveat: string }[];
}

export async function planUndo(
  journal: Journal,
  files: readonly FileHistory[],
  buffers: Buffers,
): Promise<Plan> {
  const steps: Step[] = [];
  const caveats: Plan['caveats'][number][] = [];
  for (const file of files) {
    const { path, standing, unknown } = file;
    try {
      const step =
        standing.length > 0 ? await stepBack(path, await netOf(journal, standing), buffers) : undefined;
      if (step) steps.push({ ...step, mode: standing[0]?.mode, keys: standing.map(({ key }) => key) });
      const caveat = caveatOf(file);
      if (caveat && (step || unknown.length > 0)) caveats.push({ path, caveat });
    } catch (error) {
      caveats.push({ path, caveat: messageOf(error) });
    }
  }
  return { steps, caveats };
}

export async function planRedo(journal: Journal, { writes }: UndoRecord, buffers: Buffers): Promise<Plan> {
  const steps: Step[] = [];
  for (const { path, before = null, after, mode } of writes) {
    const net = {
      before: await journal.content(before),
      after: await journal.content(after),
      isTangled: false,
    };
    const step = await stepBack(path, net, buffers, t`Redone`);
    if (step) steps.push({ ...step, mode });
  }
  return { steps, caveats: [] };
}

/** Unsaved typing is the file as the user knows it, unless it began before the change and so lacks it. */
async function stepBack(
  path: string,
  net: Net,
  buffers: Buffers,
  label = t`Undone`,
): Promise<Step | undefined> {
  const stepFrom = (before: Content, isUnsaved: boolean): Step | undefined => {
    const { content: after, hasConflict } = merge(net.after, before, net.before, label);
    const isBlocked = hasConflict || net.isTangled || (isUnsaved && after === null);
    return after === before
      ? undefined
      : { path, before, after, isUnsaved, hasConflict: isBlocked, keys: [] };
  };
  const unsaved = await buffers.read(path);
  return (unsaved !== undefined && stepFrom(unsaved, true)) || stepFrom(readVersion(path).content, false);
}

/** The part of a step that lies at a line of the file, counted from 0. */
export function atLine(step: Step, line: number): Step | undefined {
  const { before, after } = step;
  if (before === null || after === null || isBinary(before) || isBinary(after)) return step;
  const lines = linesOf(before);
  const hunks = hunksBetween(lines, linesOf(after));
  const hunk =
    hunks.find(({ start, end }) => start <= line && line < end) ??
    // Lines that the agent removed lie between two others, and either of those will do.
    hunks.find(({ start, end }) => start === end && (line === start || line === start - 1));
  if (!hunk) return undefined;
  if (hunks.length === 1 || step.hasConflict) return step;
  return { ...step, after: bomOf(before) + applyHunks(lines, [hunk]).join(''), keys: [] };
}
