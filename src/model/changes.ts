import { Emitter } from '../common/emitter.ts';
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

/** The summaries that views show, by root session. */
export class ChangeSummaries {
  readonly #summaries = new Map<string, ChangeSummary>();
  readonly #changed = new Emitter<string>();
  readonly #wanted = new Emitter<string>();
  readonly onChange = this.#changed.on;
  readonly onWanted = this.#wanted.on;
  /** Resolves once the board counts every edit that has been reported so far. */
  upToDate: Promise<unknown> = Promise.resolve();

  get all(): [sessionId: string, ChangeSummary][] {
    return [...this.#summaries];
  }

  of(sessionId: string): ChangeSummary | undefined {
    return this.#summaries.get(sessionId);
  }

  /** Asks for the edits in a session's loaded turns to be counted. */
  want(sessionId: string): void {
    this.#wanted.emit(sessionId);
  }

  put(sessionId: string, summary: ChangeSummary | undefined): void {
    if (summary) this.#summaries.set(sessionId, summary);
    else if (!this.#summaries.delete(sessionId)) return;
    this.#changed.emit(sessionId);
  }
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
