import { t } from '../common/l10n.ts';
import { type Bytes, type Content, fromUtf16, isBinary, linesOf, withLf } from './bytes.ts';
import type { FileHistory } from './file-history.ts';
import { hunksBetween } from './hunks.ts';
import { type Checkpoint, type EditRecord, inOrder, type Journal } from './journal.ts';
import { type Merged, merge } from './merge.ts';

/** Several edits as one. Whatever others changed in between is on both sides. */
export type CombinedEdit = Readonly<Record<'before' | 'after', Content>>;

export type Reversed = Omit<Merged, 'base'>;

/** Edits with nobody else's change between them. Its order is that of the last. */
type Run = Pick<EditRecord, 'order'> & Record<'before' | 'after', string | null>;

/** Takes the edits that stand out of some version of their file, each from the text that it really left. */
export async function reverseEdits(journal: Journal, file: FileHistory, version: Content): Promise<Reversed> {
  let [content, conflict]: [Content, Reversed?] = [version];
  for (const run of runsOf(file.notUndone).reverse()) {
    const later = file.checkpoints.filter((checkpoint) => inOrder(run, checkpoint) <= 0);
    const reversed = await reverseRun(journal, await contentsOf(journal, run), later, content);
    if (reversed.hasConflict) conflict ??= reversed;
    content = reversed.content;
  }
  return { content, hasConflict: Boolean(conflict), marked: conflict ? conflict.marked : content };
}

/** Where a hunk was undone, the lines are the user's again. Only a checkpoint tells that from an edit of the hunk. */
async function reverseRun(
  journal: Journal,
  run: CombinedEdit,
  checkpoints: readonly Checkpoint[],
  version: Content,
): Promise<Reversed> {
  const reversed = merge(run.after, version, run.before, t`Undone`);
  const last = checkpoints.at(-1);
  if (!reversed.hasConflict || !last) return reversed;
  const base = await journal.content(last.content);
  const atBase = await reverseRun(journal, run, checkpoints.slice(0, -1), base);
  return atBase.hasConflict ? reversed : merge(base, reversed.content, atBase.content, t`Undone`);
}

/** The edits that stand, as the agent left them. */
export async function combineEdits(journal: Journal, file: FileHistory): Promise<CombinedEdit> {
  const runs = runsOf(file.notUndone);
  const combined = await contentsOf(journal, {
    before: runs[0]?.before ?? null,
    after: runs.at(-1)?.after ?? null,
  });
  if (runs.length < 2) return combined;
  const { content, hasConflict } = await reverseEdits(journal, file, combined.after);
  // Others changed the agent's own lines between two of its edits, and their change cannot be told from it.
  return hasConflict ? combined : { ...combined, before: content };
}

/** What is left of the edits in a later version of their file. A hunk that others overlap counts as left. */
export async function combinedEditIn(
  journal: Journal,
  file: FileHistory,
  later: Content,
): Promise<CombinedEdit> {
  const { content, hasConflict } = await reverseEdits(journal, file, later);
  if (!hasConflict) return { before: content, after: later };
  const combined = await combineEdits(journal, file);
  return { ...combined, after: merge(combined.after, later, combined.before).base };
}

/** The edits that stand, without the hunks that are known to be undone. */
export async function remainderOf(journal: Journal, file: FileHistory): Promise<CombinedEdit> {
  const last = file.checkpoints.at(-1);
  const isLatest = last && file.notUndone.every((edit) => inOrder(edit, last) <= 0);
  return isLatest
    ? combinedEditIn(journal, file, await journal.content(last.content))
    : combineEdits(journal, file);
}

/** The lines that a change removes and adds, as the editor's diff shows them, whatever their endings. */
export function linesChangedBy({ before, after }: CombinedEdit): Record<'removed' | 'added', Bytes[]> {
  if (isBinary(before ?? '') || isBinary(after ?? '')) return { removed: [], added: [] };
  const [from = [], to = []] = [before, after].map((bytes) => linesOf(withLf(fromUtf16(bytes ?? ''))));
  const hunks = hunksBetween(from, to);
  return {
    removed: hunks.flatMap(({ start, end }) => from.slice(start, end)),
    added: hunks.flatMap(({ lines }) => lines),
  };
}

export const contentsOf = async (
  journal: Journal,
  { before = null, after }: Pick<EditRecord, 'before' | 'after'>,
): Promise<CombinedEdit> => ({
  before: await journal.content(before),
  after: await journal.content(after),
});

/** Joins edits where one left what another found. Calls made at once can end in another order than they wrote. */
function runsOf(edits: readonly EditRecord[]): Run[] {
  let runs: Run[] = [];
  for (const { before = null, after, order } of edits) {
    const previous = runs.findLast((run) => run.after === before);
    const next = runs.findLast((run) => run !== previous && run.before === after);
    const joined = { before: previous ? previous.before : before, after: next ? next.after : after, order };
    runs = [...runs.filter((run) => run !== previous && run !== next), joined];
  }
  return runs;
}
