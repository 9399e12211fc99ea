import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { fenced } from '../model/markdown-export.ts';

const LIMIT_MB = 1;
const MAX_DIAGNOSTICS = 20;

export interface CodeSelection {
  /** Relative to the agent's folder where the file is inside it. Absent for a buffer with no file. */
  readonly path?: string;
  /** In a notebook, the 1-based number of the cell. The lines are then the cell's. */
  readonly cell?: number;
  readonly language: string;
  /** 1-based and inclusive. */
  readonly firstLine: number;
  readonly lastLine: number;
  readonly text: string;
  /** The file on disk does not have this text. */
  readonly isUnsaved: boolean;
  readonly diagnostics: readonly { line: number; severity: string; message: string; source?: string }[];
}

export function checkSelection(text: string): void {
  if (!text.trim()) throw new UserError(t`Select some code first: the selection is what the agent is given.`);
  const megabytes = Buffer.byteLength(text) / 2 ** 20;
  if (megabytes <= LIMIT_MB) return;
  const size = (Math.ceil(megabytes * 10) / 10).toFixed(1);
  throw new UserError(
    t`The selection is ${size} MB and the limit is ${LIMIT_MB} MB. Select less: the agent can read the rest.`,
  );
}

const linesOf = ({ firstLine, lastLine }: CodeSelection): string =>
  firstLine === lastLine ? `line ${firstLine}` : `lines ${firstLine}-${lastLine}`;

/** The instruction, then each selection's place, exact text and diagnostics. */
export const promptWithText = (instruction: string, ...selections: CodeSelection[]): string =>
  paragraphs(
    instruction,
    ...selections.flatMap((each) => [
      `${placeOf(each)}:\n${fenced(each.text, each.language)}`,
      diagnosticsOf(each),
    ]),
  );

/** For whole files and folders, which the agent reads itself. `texts` are of files that it would misread. */
export const promptWithFiles = (
  instruction: string,
  paths: readonly string[],
  texts: readonly { path: string; text: string }[] = [],
): string =>
  paragraphs(
    instruction,
    paths.length > 0 ? ['This is about:', ...paths].join('\n- ') : '',
    ...texts.map(
      ({ path, text }) =>
        `${path} is unsaved or not UTF-8 on disk. This is its text in the editor:\n${fenced(text, '')}`,
    ),
  );

/** For a selection too large to send, which the agent reads from disk instead. */
export const promptWithReference = (instruction: string, ...selections: CodeSelection[]): string =>
  paragraphs(
    instruction,
    ...selections.flatMap((each) => [`${placeOf(each)}. Read it from the file.`, diagnosticsOf(each)]),
  );

const paragraphs = (...texts: string[]) => texts.filter(Boolean).join('\n\n');

function placeOf(selection: CodeSelection): string {
  if (!selection.path) return 'The selected text, from an editor with no file';
  const caveat = selection.isUnsaved ? ' (unsaved: the file on disk differs)' : '';
  const cell = selection.cell ? `, cell ${selection.cell} (counting from 1)` : '';
  return `The selected code is in ${selection.path}${cell}, ${linesOf(selection)}${caveat}`;
}

function diagnosticsOf({ diagnostics }: CodeSelection): string {
  if (diagnostics.length === 0) return '';
  const lines = diagnostics
    .slice(0, MAX_DIAGNOSTICS)
    .map(
      ({ line, severity, message, source }) =>
        `- line ${line}, ${severity}${source ? ` (${source})` : ''}: ${message}`,
    );
  const leftOut = diagnostics.length - lines.length;
  return ['The editor reports there:', ...lines, ...(leftOut > 0 ? [`- and ${leftOut} more`] : [])].join(
    '\n',
  );
}
