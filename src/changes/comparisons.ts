import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { Comparison, Scope } from '../model/changes.ts';
import type { Content } from './bytes.ts';
import { type CombinedEdit, combineEdits } from './combined-edit.ts';
import { type FileHistory, filesIn, shownOf } from './file-history.ts';
import type { Journal } from './journal.ts';
import { planUndo } from './plan.ts';
import { type Buffers, shownContent } from './write-files.ts';

/** The diffs of what one session's journal holds. */
export class Comparisons {
  readonly #journal: Journal;
  readonly #buffers: Buffers;

  constructor(journal: Journal, buffers: Buffers) {
    this.#journal = journal;
    this.#buffers = buffers;
  }

  /** The files in which there is anything to see. */
  async list(scope: Omit<Scope, 'sessionId'>): Promise<Comparison[]> {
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
    if (!file) throw new UserError(t`Patchbay no longer has a record of this edit.`);
    return ((isLive && (await this.#live(file))) || (await this.#recorded(file)))[side];
  }

  /** The file as the editor shows it, without and with the agent's lines. Undefined if those overlap others. */
  async #live(file: FileHistory): Promise<CombinedEdit | undefined> {
    const { steps, caveats } = await planUndo(this.#journal, [file], this.#buffers);
    const step = steps.at(-1);
    if (!step && caveats.length > 0) return undefined;
    const shown = await shownContent(file.path, this.#buffers);
    if (!step) return { before: shown, after: shown };
    return step.obstacle || step.before !== shown ? undefined : { before: step.after, after: shown };
  }

  #recorded(file: FileHistory): Promise<CombinedEdit> {
    return combineEdits(this.#journal, shownOf(file));
  }
}
