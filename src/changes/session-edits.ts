import { isDeepStrictEqual } from 'node:util';
import type { Scope } from '../model/changes.ts';
import { type CombinedEdit, combinedEditIn, linesChangedBy, remainderOf } from './combined-edit.ts';
import { readVersion } from './disk.ts';
import { filesIn } from './file-history.ts';
import type { History, Journal, UndoRecord } from './journal.ts';
import { atLine, type Plan, type PlannedWrite, planRedo, planUndo } from './plan.ts';
import { type Buffers, PartlyWritten, shownContent, writeFiles } from './write-files.ts';

export interface UndoOptions extends Omit<Scope, 'sessionId'> {
  /** Only the hunk at this line of `path`, counted from 0. */
  readonly line?: number;
  /** The undo that a redo is to take back. */
  readonly undoId?: string;
  /** Goes ahead with the other files when some have an obstacle. */
  readonly skipsConflicts?: boolean;
}

export interface UndoResult {
  readonly written: readonly PlannedWrite[];
  readonly conflicts: readonly PlannedWrite[];
  readonly missing: readonly PlannedWrite[];
  /** How many more files would have been written but for those two. */
  readonly heldBack: number;
  readonly caveats: Plan['caveats'];
  readonly turnId?: string;
  readonly undoId?: string;
}

const NOTHING: UndoResult = { written: [], conflicts: [], missing: [], heldBack: 0, caveats: [] };

/** Undo and redo of what one session's journal holds. */
export class SessionEdits {
  readonly #journal: Journal;
  readonly #buffers: Buffers;

  constructor(journal: Journal, buffers: Buffers) {
    this.#journal = journal;
    this.#buffers = buffers;
  }

  /** With neither a turn nor a path, takes the latest turn of which anything is left. */
  async undo(options: UndoOptions): Promise<UndoResult> {
    const history = await this.#journal.history();
    const isNamed = options.turnId !== undefined || options.path !== undefined;
    const turnIds = isNamed ? [options.turnId] : new Set(history.edits.map(({ turnId }) => turnId).reverse());
    for (const turnId of turnIds) {
      const files = filesIn(history, { turnId, path: options.path });
      const { steps: whole, caveats } = await planUndo(this.#journal, files, this.#buffers);
      const steps = options.line === undefined ? whole : hunkOf(whole, options.line);
      if (steps.length + caveats.length === 0) {
        // Something else has taken these edits back, such as git.
        if (whole.length === 0)
          await this.recount(files.filter(({ notUndone }) => notUndone.length > 0).map(({ path }) => path));
        continue;
      }
      const result = { ...sortOut(steps, options.skipsConflicts), caveats, turnId };
      if (result.written.length === 0) return result;
      const undoId = await this.#writeUndo(
        turnId ?? files[0]?.notUndone.at(-1)?.turnId ?? '',
        result.written,
        history,
      );
      for (const { path, before, after } of result.written.filter(({ keys }) => keys.length === 0)) {
        const last = history.edits.findLast((edit) => edit.path === path);
        for (const content of [before, after]) if (last) await this.#journal.addCheckpoint(last, content);
      }
      return { ...result, undoId };
    }
    return NOTHING;
  }

  /** Takes back the undo that is named, or else the latest of a turn or of all. */
  async redo({ undoId, turnId, skipsConflicts }: UndoOptions = {}): Promise<UndoResult> {
    const history = await this.#journal.history();
    const undo = history.undos.findLast((each) =>
      undoId ? each.name === undoId : each.turnId === (turnId ?? each.turnId),
    );
    if (!undo) return NOTHING;
    const { steps, caveats } = await planRedo(this.#journal, undo, this.#buffers);
    const result = { ...sortOut(steps, skipsConflicts), caveats, undoId: undo.name };
    if (steps.some(({ obstacle }) => obstacle) && !skipsConflicts) return result;

    const skipped = new Set([...result.conflicts, ...result.missing, ...caveats].map(({ path }) => path));
    try {
      await writeFiles(result.written, this.#buffers);
    } catch (error) {
      if (error instanceof PartlyWritten) await this.#noteRedone(undo, error.paths, history);
      throw error;
    }
    const redone = undo.writes.map(({ path }) => path).filter((path) => !skipped.has(path));
    await this.#noteRedone(undo, redone, history);
    return result;
  }

  /**
   * Notes which of the agent's hunks these files have lost or got back, by whatever means. Without paths, it
   * looks at those that are known to have lost some.
   */
  async recount(paths?: readonly string[]): Promise<void> {
    if (paths?.length === 0) return;
    const history = await this.#journal.history();
    const wanted = new Set(paths ?? checkpointed(history));
    for (const file of filesIn(history, {}).filter(({ path }) => wanted.has(path))) {
      const [last, shown] = [file.all.at(-1), await shownContent(file.path, this.#buffers)];
      const [now, known] = [
        await combinedEditIn(this.#journal, file, shown),
        await remainderOf(this.#journal, file),
      ];
      if (last && !isDeepStrictEqual(gistOf(now), gistOf(known)))
        await this.#journal.addCheckpoint(last, shown);
    }
  }

  /** The journal gets the files as they are before any of them is touched. Resolves to the undo's id. */
  async #writeUndo(turnId: string, steps: readonly PlannedWrite[], history: History): Promise<string> {
    // Where a file has a step for its buffer and one for the disk, the disk's has the whole change.
    const onePerFile = [...new Map(steps.map((step) => [step.path, step])).values()];
    const undo = await this.#journal.addUndo(
      turnId,
      onePerFile.flatMap(({ keys }) => keys),
      onePerFile.map((step) => ({ ...step, mode: readVersion(step.path).mode })),
    );
    try {
      await writeFiles(steps, this.#buffers);
    } catch (error) {
      const written = new Set(error instanceof PartlyWritten ? error.paths : []);
      await this.#journal.putUndo(onlyFiles(undo, (path) => written.has(path), history));
      throw error;
    }
    return undo.name;
  }

  /** What was skipped stays undone, and can be redone later. */
  async #noteRedone(undo: UndoRecord, paths: readonly string[], history: History): Promise<void> {
    const redone = new Set(paths);
    await this.#journal.putUndo(onlyFiles(undo, (path) => !redone.has(path), history));
    // A hunk that is back is an edit that is no longer undone whole, whatever a later undo says.
    const partial = new Set(checkpointed(history).filter((path) => redone.has(path)));
    for (const later of history.undos.filter(({ name }) => name > undo.name)) {
      const { keys } = onlyFiles(later, (path) => !partial.has(path), history);
      if (keys.length < later.keys.length) await this.#journal.putUndo({ ...later, keys });
    }
    await this.recount(paths);
  }
}

const checkpointed = ({ checkpoints }: History) => checkpoints.map(({ path }) => path);

const gistOf = (combined: CombinedEdit) => [combined.before === combined.after, linesChangedBy(combined)];

function onlyFiles(undo: UndoRecord, isKept: (path: string) => boolean, { edits }: History): UndoRecord {
  const dropped = new Set(edits.filter(({ path }) => !isKept(path)).map(({ key }) => key));
  return {
    ...undo,
    keys: undo.keys.filter((key) => !dropped.has(key)),
    writes: undo.writes.filter(({ path }) => isKept(path)),
  };
}

/** Lines are those of the file as the editor shows it, which is its first step. */
function hunkOf([shown, onDisk]: readonly PlannedWrite[], line: number): PlannedWrite[] {
  const step = shown && atLine(shown, line);
  return step ? [onDisk ? { ...step, keys: [] } : step] : [];
}

function sortOut(steps: readonly PlannedWrite[], skipsConflicts = false) {
  const blocked = new Set(steps.filter(({ obstacle }) => obstacle).map(({ path }) => path));
  const clean = steps.filter(({ path }) => !blocked.has(path));
  const written = blocked.size === 0 || skipsConflicts ? clean : [];
  return {
    written,
    conflicts: steps.filter(({ obstacle }) => obstacle === 'conflict'),
    missing: steps.filter(({ obstacle }) => obstacle === 'missing'),
    heldBack: clean.length - written.length,
  };
}
