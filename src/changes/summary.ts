import type { ChangedFile, ChangeSummary } from '../model/changes.ts';
import { type CombinedEdit, combineEdits, linesChangedBy, remainderOf } from './combined-edit.ts';
import { caveatOf, type FileHistory, filesIn, shownOf } from './file-history.ts';
import type { EditRecord, Journal } from './journal.ts';

type Size = Pick<ChangedFile, 'kind' | 'added' | 'removed'> & { readonly isUndone?: boolean };

/** Counts one session's edits. It remembers the last counts, since most stay as they are. */
export class Summarizer {
  readonly #journal: Journal;
  #sizes = new Map<string, Size | undefined>();

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  async summarize(): Promise<ChangeSummary | undefined> {
    const history = await this.#journal.history();
    if (history.edits.length === 0) return undefined;
    const remembered = this.#sizes;
    this.#sizes = new Map();

    const describe = async (edits: readonly EditRecord[]) => {
      const files: ChangedFile[] = [];
      for (const file of filesIn({ ...history, edits }, {})) {
        const refs = shownOf(file).notUndone.map(({ before, after }) => `${before} ${after}`);
        const id = `${refs} ${file.notUndone.length} ${file.checkpoints.length} ${file.checkpoints.at(-1)?.content}`;
        const size = this.#sizes.get(id) ?? remembered.get(id) ?? (await this.#sizeOf(file));
        this.#sizes.set(id, size);
        if (size || file.unknown.length > 0) files.push(rowOf(file, size));
      }
      return files;
    };
    const turns: Record<string, ChangedFile[]> = {};
    for (const [turnId, edits] of Map.groupBy(history.edits, (edit) => edit.turnId))
      turns[turnId] = await describe(edits);
    return { files: await describe(history.edits), turns, redoTurnId: history.undos.at(-1)?.turnId };
  }

  /** Of what is left, or once nothing is, of what there was. Undefined if the edits cancel out. */
  async #sizeOf(file: FileHistory): Promise<Size | undefined> {
    const left = await remainderOf(this.#journal, file);
    if (left.before !== left.after) return measure(left);
    const whole = await combineEdits(this.#journal, shownOf(file));
    return whole.before === whole.after ? undefined : { ...measure(whole), isUndone: true };
  }
}

function measure(combined: CombinedEdit): Size {
  const kind = combined.before === null ? 'added' : combined.after === null ? 'deleted' : 'modified';
  const { added, removed } = linesChangedBy(combined);
  return { kind, added: added.length, removed: removed.length };
}

function rowOf(file: FileHistory, size?: Size): ChangedFile {
  const isApplied = size && !size.isUndone;
  const state = isApplied ? 'applied' : file.unknown.length > 0 ? 'unknown' : 'undone';
  const unmeasured: Size = {
    kind: file.all.at(-1)?.after === null ? 'deleted' : 'modified',
    added: 0,
    removed: 0,
  };
  const { kind, added, removed } = (state !== 'unknown' && size) || unmeasured;
  return { path: file.path, state, caveat: caveatOf(file), kind, added, removed };
}
