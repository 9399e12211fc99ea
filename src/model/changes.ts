import { t } from '../common/l10n.ts';
import { fileCount } from '../common/text.ts';

export interface ChangedFile {
  /** Absolute, with links resolved. */
  readonly path: string;
  readonly kind: 'added' | 'modified' | 'deleted';
  readonly added: number;
  readonly removed: number;
  /** `unknown` where there is no record of what the file held before. */
  readonly state: 'applied' | 'undone' | 'unknown';
  /** What an undo cannot give back. */
  readonly caveat?: string;
}

/** What a session and its subagents edited, in all and by the id of each turn. */
export interface ChangeSummary {
  readonly files: readonly ChangedFile[];
  readonly turns: Readonly<Record<string, readonly ChangedFile[]>>;
  /** The turn whose edits a redo would bring back. Absent if nothing has been undone. */
  readonly redoTurnId?: string;
}

/** A session's edits, or only those of one turn or to one file. */
export interface Scope {
  readonly sessionId: string;
  readonly turnId?: string;
  readonly path?: string;
}

/** A file in a diff that shows an agent's edits and nothing else. */
export interface Comparison {
  readonly path: string;
  /** The side on which there is no such file. */
  readonly missing?: 'before' | 'after';
  /** The diff ends at the file as it is now. Otherwise it ends at the file as the agent left it. */
  readonly isLive: boolean;
}

/** What came of an undo or a redo. Contents are bytes, one to a character, and null stands for no file. */
export interface UndoReport {
  readonly written: readonly { readonly path: string; readonly isUnsaved?: boolean }[];
  /** Each as it is, and with its conflicts marked. */
  readonly conflicts: readonly {
    readonly path: string;
    readonly before: string | null;
    readonly marked: string | null;
  }[];
  readonly missing: readonly { readonly path: string }[];
  /** How many more files would have been written but for those two. */
  readonly heldBack: number;
  readonly caveats: readonly { readonly path: string; readonly caveat: string }[];
  /** How many shell commands ran in the same turns. */
  readonly commandCount: number;
  readonly turnId?: string;
  readonly undoId?: string;
}

export const isApplied = ({ state }: ChangedFile): boolean => state === 'applied';

export const notUndone = (files: readonly ChangedFile[]): ChangedFile[] =>
  files.filter(({ state }) => state !== 'undone');

export const lineTotal = (files: readonly ChangedFile[], side: 'added' | 'removed'): number =>
  files.reduce((total, file) => total + file[side], 0);

/** "+12 −3", or nothing where no line is known to have changed. */
export function lineCounts(files: readonly ChangedFile[]): string {
  const [added, removed] = [lineTotal(files, 'added'), lineTotal(files, 'removed')];
  return added + removed > 0 ? `+${added} −${removed}` : '';
}

/** "2 files +12 −3", leaving out what was undone. */
export function tally(files: readonly ChangedFile[]): string {
  const left = notUndone(files);
  return left.length > 0
    ? `${fileCount(left.length)} ${lineCounts(left)}`.trim()
    : t`${fileCount(files.length)} undone`;
}

/** What a row says of a file after its name. */
export function remarkOn(file: ChangedFile): string {
  if (file.state !== 'applied') return file.state === 'undone' ? t`undone` : t`cannot be undone`;
  return { added: t`new`, deleted: t`deleted`, modified: '' }[file.kind];
}
