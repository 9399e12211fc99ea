import type { Scope } from '../core/changes.ts';
import { t } from '../core/l10n.ts';
import { Problem } from '../core/problem.ts';
import type { Content } from './bytes.ts';
import { carryOut } from './carry-out.ts';
import { readVersion } from './disk.ts';
import type { Journal } from './journal.ts';
import { type FileHistory, filesIn, netOf, shownOf } from './net.ts';
import { atLine, type Buffers, type Plan, planRedo, planUndo, type Step } from './plan.ts';

export interface UndoOptions extends Omit<Scope, 'sessionId'> {
  /** Only the hunk at this line of `path`, counted from 0. */
  readonly line?: number;
  /** Goes ahead with the other files when some have a conflict. */
  readonly skipsConflicts?: boolean;
}

export interface Result {
  readonly written: readonly Step[];
  readonly conflicts: readonly Step[];
  /** How many more files would have been written but for the conflicts. */
  readonly heldBack: number;
  readonly caveats: Plan['caveats'];
  readonly turnId?: string;
}

/** A file in a diff that shows an agent's edits and nothing else. */
export interface Comparison {
  readonly path: string;
  /** The side on which there is no such file. */
  readonly missing?: 'before' | 'after';
  /** The diff ends at the file as it is now. Otherwise it ends at the file as the agent left it. */
  readonly isLive: boolean;
}

type Sides = Record<'before' | 'after', Content>;

const NOTHING: Result = { written: [], conflicts: [], heldBack: 0, caveats: [] };

/** Review, undo and redo of what one session's journal holds. */
export class SessionEdits {
  readonly #journal: Journal;
  readonly #buffers: Buffers;

  constructor(journal: Journal, buffers: Buffers) {
    this.#journal = journal;
    this.#buffers = buffers;
  }

  /** With neither a turn nor a path, takes the latest turn of which anything is left. */
  async undo(options: UndoOptions): Promise<Result> {
    const history = await this.#journal.history();
    const isNamed = options.turnId !== undefined || options.path !== undefined;
    const turnIds = isNamed ? [options.turnId] : new Set(history.edits.map(({ turnId }) => turnId).reverse());
    for (const turnId of turnIds) {
      const files = filesIn(history, { turnId, path: options.path });
      const { steps: whole, caveats } = await planUndo(this.#journal, files, this.#buffers);
      const { line } = options;
      const steps = line === undefined ? whole : whole.flatMap((step) => atLine(step, line) ?? []);
      if (steps.length + caveats.length === 0) continue;
      const result = { ...sortOut(steps, options.skipsConflicts), caveats, turnId };
      if (result.written.length > 0)
        await this.#write(turnId ?? files[0]?.standing.at(-1)?.turnId ?? '', result.written);
      return result;
    }
    return NOTHING;
  }

  /** Takes back the latest undo. */
  async redo(skipsConflicts = false): Promise<Result> {
    const undo = (await this.#journal.history()).undos.at(-1);
    if (!undo) return NOTHING;
    const { steps } = await planRedo(this.#journal, undo, this.#buffers);
    const result = sortOut(steps, skipsConflicts);
    if (result.conflicts.length > 0 && !skipsConflicts) return result;
    await carryOut(result.written, this.#buffers);
    await this.#journal.removeUndo(undo.name);
    return result;
  }

  /** The files in which there is anything to see. */
  async compare(scope: Omit<Scope, 'sessionId'>): Promise<Comparison[]> {
    const comparisons: Comparison[] = [];
    for (const file of filesIn(await this.#journal.history(), scope)) {
      const live = await this.#live(file);
      const isLive = live !== undefined && live.before !== live.after;
      const { before, after } = isLive ? live : await this.#recorded(file);
      const missing = before === null ? 'before' : after === null ? 'after' : undefined;
      if (before !== after) comparisons.push({ path: file.path, missing, isLive });
    }
    return comparisons;
  }

  /** One side of the diff of one file. */
  async side(scope: Omit<Scope, 'sessionId'>, side: 'before' | 'after', isLive: boolean): Promise<Content> {
    const [file] = filesIn(await this.#journal.history(), scope);
    if (!file) throw new Problem(t`Patchbay no longer has a record of this edit.`);
    return ((isLive && (await this.#live(file))) || (await this.#recorded(file)))[side];
  }

  /** The file as the editor shows it, without and with the agent's lines. Undefined if those overlap others. */
  async #live(file: FileHistory): Promise<Sides | undefined> {
    const { steps, caveats } = await planUndo(this.#journal, [file], this.#buffers);
    const [step] = steps;
    if (!step && caveats.length > 0) return undefined;
    const shown = (await this.#buffers.read(file.path)) ?? readVersion(file.path).content;
    if (!step) return { before: shown, after: shown };
    return step.hasConflict || step.before !== shown ? undefined : { before: step.after, after: shown };
  }

  #recorded(file: FileHistory): Promise<Sides> {
    return netOf(this.#journal, shownOf(file));
  }

  /** The journal gets the files as they are before any of them is touched. */
  async #write(turnId: string, steps: readonly Step[]): Promise<void> {
    const name = await this.#journal.addUndo(
      turnId,
      steps.flatMap(({ keys }) => keys),
      steps.map(({ path, before, after }) => ({ path, before, after, mode: readVersion(path).mode })),
    );
    try {
      await carryOut(steps, this.#buffers);
    } catch (error) {
      await this.#journal.removeUndo(name);
      throw error;
    }
  }
}

function sortOut(steps: readonly Step[], skipsConflicts = false): Result {
  const conflicts = steps.filter(({ hasConflict }) => hasConflict);
  const clean = steps.filter(({ hasConflict }) => !hasConflict);
  const written = conflicts.length === 0 || skipsConflicts ? clean : [];
  return { written, conflicts, heldBack: clean.length - written.length, caveats: [] };
}
