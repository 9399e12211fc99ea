import type { ChangedFile, ChangeSummary } from '../core/changes.ts';
import { isBinary, linesOf } from './bytes.ts';
import { hunksBetween } from './hunks.ts';
import type { EditRecord, Journal } from './journal.ts';
import { caveatOf, type FileHistory, filesIn, netOf, shownOf } from './net.ts';

type Size = Pick<ChangedFile, 'kind' | 'added' | 'removed'>;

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
        const counted = shownOf(file);
        const id = counted.map(({ before, after }) => `${before} ${after}`).join();
        const size = this.#sizes.get(id) ?? remembered.get(id) ?? (await this.#sizeOf(counted));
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

  /** Undefined if the edits cancel out. */
  async #sizeOf(edits: readonly EditRecord[]): Promise<Size | undefined> {
    const { before, after } = await netOf(this.#journal, edits);
    if (before === after) return undefined;
    const kind = before === null ? 'added' : after === null ? 'deleted' : 'modified';
    const [from, to] = [before ?? '', after ?? ''];
    const hunks = isBinary(from) || isBinary(to) ? [] : hunksBetween(linesOf(from), linesOf(to));
    return {
      kind,
      added: hunks.reduce((total, { lines }) => total + lines.length, 0),
      removed: hunks.reduce((total, { start, end }) => total + end - start, 0),
    };
  }
}

function rowOf(file: FileHistory, size?: Size): ChangedFile {
  const state = size && file.standing.length > 0 ? 'applied' : file.unknown.length > 0 ? 'unknown' : 'undone';
  const unmeasured = {
    kind: file.all.at(-1)?.after === null ? 'deleted' : 'modified',
    added: 0,
    removed: 0,
  } as const;
  return { path: file.path, state, caveat: caveatOf(file), ...((state !== 'unknown' && size) || unmeasured) };
}
