import type { Scope } from '../model/changes.ts';
import type { Checkpoint, EditRecord, History } from './journal.ts';

/** The edits to one file within a scope. */
export interface FileHistory {
  readonly path: string;
  readonly all: readonly EditRecord[];
  /** Those that can be undone and have not been. */
  readonly notUndone: readonly EditRecord[];
  /** Those whose `before` nobody knows. */
  readonly unknown: readonly EditRecord[];
  readonly checkpoints: readonly Checkpoint[];
}

export function filesIn(history: History, { turnId, path }: Omit<Scope, 'sessionId'>): FileHistory[] {
  const undone = new Set(history.undos.flatMap(({ keys }) => keys));
  const checkpoints = Map.groupBy(history.checkpoints, (checkpoint) => checkpoint.path);
  const inScope = history.edits.filter(
    (edit) => edit.turnId === (turnId ?? edit.turnId) && edit.path === (path ?? edit.path),
  );
  return [...Map.groupBy(inScope, (edit) => edit.path)]
    .map(([path, all]) => ({
      path,
      all,
      notUndone: all.filter(({ key, before }) => before !== undefined && !undone.has(key)),
      unknown: all.filter(({ before }) => before === undefined),
      checkpoints: checkpoints.get(path) ?? [],
    }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

export const caveatOf = ({ unknown, notUndone }: FileHistory): string | undefined =>
  [...unknown, ...notUndone].find(({ caveat }) => caveat)?.caveat;

/** The file as it is, or once all its edits are undone, as it was while they stood. */
export const shownOf = (file: FileHistory): FileHistory =>
  file.notUndone.length > 0
    ? file
    : { ...file, notUndone: file.all.filter(({ before }) => before !== undefined) };
