import type { Scope } from '../core/changes.ts';
import type { Content } from './bytes.ts';
import type { EditRecord, History, Journal } from './journal.ts';
import { merge } from './merge.ts';

/** The edits to one file within a scope. */
export interface FileHistory {
  readonly path: string;
  readonly all: readonly EditRecord[];
  /** Those that can be undone and have not been. */
  readonly standing: readonly EditRecord[];
  /** Those whose `before` nobody knows. */
  readonly unknown: readonly EditRecord[];
}

/** Several edits as one. Whatever others changed in between is on both sides. */
export interface Net {
  readonly before: Content;
  readonly after: Content;
  /** Others changed the agent's own lines between two of its edits, so `before` has their change undone. */
  readonly isTangled: boolean;
}

export function filesIn(
  { edits, undos }: History,
  { turnId, path }: Omit<Scope, 'sessionId'>,
): FileHistory[] {
  const undone = new Set(undos.flatMap(({ keys }) => keys));
  const inScope = edits.filter(
    (edit) => edit.turnId === (turnId ?? edit.turnId) && edit.path === (path ?? edit.path),
  );
  return [...Map.groupBy(inScope, (edit) => edit.path)]
    .map(([path, all]) => ({
      path,
      all,
      standing: all.filter(({ key, before }) => before !== undefined && !undone.has(key)),
      unknown: all.filter(({ before }) => before === undefined),
    }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Takes edits whose `before` is known, oldest first. */
export async function netOf(journal: Journal, edits: readonly EditRecord[]): Promise<Net> {
  const runs = runsOf(edits);
  const after = await journal.content(runs.at(-1)?.after ?? null);
  let before = after;
  for (const run of runs.toReversed()) {
    const merged = merge(await journal.content(run.after), before, await journal.content(run.before));
    if (merged.hasConflict)
      return { before: await journal.content(runs[0]?.before ?? null), after, isTangled: true };
    before = merged.content;
  }
  return { before, after, isTangled: false };
}

type Run = Record<'before' | 'after', string | null>;

/** Joins edits where one left what another found. Calls made at once can end in another order than they wrote. */
function runsOf(edits: readonly EditRecord[]): Run[] {
  let runs: Run[] = [];
  for (const { before = null, after } of edits) {
    const previous = runs.findLast((run) => run.after === before);
    const next = runs.findLast((run) => run !== previous && run.before === after);
    const joined = { before: previous ? previous.before : before, after: next ? next.after : after };
    runs = [...runs.filter((run) => run !== previous && run !== next), joined];
  }
  return runs;
}

export const caveatOf = ({ unknown, standing }: FileHistory): string | undefined =>
  [...unknown, ...standing].find(({ caveat }) => caveat)?.caveat;

/** The edits that stand, or once all are undone, those that stood. */
export const shownOf = ({ standing, all }: FileHistory): readonly EditRecord[] =>
  standing.length > 0 ? standing : all.filter(({ before }) => before !== undefined);
