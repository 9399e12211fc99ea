import { language, t } from '../common/l10n.ts';
import { shortPath } from '../common/paths.ts';
import { moreFiles, quoted } from '../common/text.ts';
import type { UndoReport } from './changes.ts';
import type { Session } from './session.ts';

const NAMES_SHOWN = 3;

const WORDING = {
  undo: {
    did: (who: string, files: string) => t`Undid changes by ${who} in ${files}.`,
    nothing: t`Nothing was undone.`,
    nothingLeft: (who: string) => t`Nothing was undone: ${who} has no edits left to undo.`,
  },
  redo: {
    did: (who: string, files: string) => t`Redid changes by ${who} in ${files}.`,
    nothing: t`Nothing was redone.`,
    nothingLeft: (who: string) => t`Nothing was redone: ${who} has no edits left to redo.`,
  },
};

export const hasShortfall = ({ conflicts, missing, caveats }: UndoReport): boolean =>
  conflicts.length + missing.length + caveats.length > 0;

/** Says exactly what came of an undo or a redo. */
export function describeUndo(verb: 'undo' | 'redo', session: Session, report: UndoReport): string {
  const { written, conflicts, missing, caveats, commandCount } = report;
  const [words, who] = [WORDING[verb], quoted(session.title)];
  const unsaved = written.filter(({ isUnsaved }) => isUnsaved);
  const sentences = [
    written.length > 0 && words.did(who, namesOf(session, written)),
    written.length === 0 && (hasShortfall(report) ? words.nothing : words.nothingLeft(who)),
    conflicts.length > 0 && t`Later edits overlap the agent’s in ${namesOf(session, conflicts)}.`,
    missing.length > 0 && t`Missing (moved or deleted): ${namesOf(session, missing)}.`,
    unsaved.length > 0 && t`Save ${namesOf(session, unsaved)} to keep this: it is in your unsaved text.`,
    caveatsIn(session, caveats),
    shellRemark(commandCount),
  ];
  return sentences.filter(Boolean).join(' ');
}

function namesOf({ folder }: Session, files: readonly { path: string }[]): string {
  const paths = [...new Set(files.map(({ path }) => path))];
  const names = paths.slice(0, NAMES_SHOWN).map((path) => shortPath(folder, path));
  const rest = paths.length > NAMES_SHOWN ? [moreFiles(paths.length - NAMES_SHOWN)] : [];
  return new Intl.ListFormat(language).format([...names, ...rest]);
}

/** Each reason once, after the files that it is about. */
export const caveatsIn = (session: Session, files: readonly { path: string; caveat?: string }[]): string =>
  [...Map.groupBy(files, ({ caveat }) => caveat)]
    .map(([caveat, alike]) => `${namesOf(session, alike)} — ${caveat}`)
    .join(' ');

export function shellRemark(commandCount: number): string {
  if (commandCount === 1) return t`The effects of 1 shell command cannot be undone.`;
  return commandCount > 1 ? t`The effects of ${commandCount} shell commands cannot be undone.` : '';
}
