import * as vscode from 'vscode';
import { folderName, shortPath } from '../../core/folder.ts';
import { t } from '../../core/l10n.ts';
import { excerpt, fileCount } from '../../core/text.ts';
import { type CodeSelection, checkSelection, promptWithFiles, promptWithText } from '../../tasks/prompt.ts';
import { realPath } from '../folders.ts';
import { type Anchor, anchorAt } from './anchors.ts';
import { captureRange } from './selection.ts';

const { Function: Func, Method, Constructor, Class, Interface, Enum, Struct } = vscode.SymbolKind;
/** A local variable or a property is a symbol too, but too small to be what the user means. */
const WHOLES = new Set([Func, Method, Constructor, Class, Interface, Enum, Struct]);

/** What a task is about. */
export interface Subject {
  /** Completes "Delegate …". */
  readonly name: string;
  readonly files: readonly string[];
  readonly anchor?: Anchor;
  prompt(instruction: string): string;
}

export function filesAsSubject(folder: string, paths: readonly string[]): Subject {
  const files = paths.map(realPath);
  const [only = '', another] = files;
  const names = files.map((file) => shortPath(folder, file));
  return {
    name: another ? fileCount(files.length) : folderName(only),
    files,
    prompt: (instruction) => promptWithFiles(instruction, names),
  };
}

/** The selections, or where nothing is selected, the symbol around the cursor. */
export async function codeAsSubject(
  folder: string,
  document: vscode.TextDocument,
  selections: readonly vscode.Range[],
): Promise<Subject> {
  const filled = selections.filter((range) => document.getText(range).trim());
  const symbol = !filled[0] && selections[0] && (await symbolAround(document, selections[0].start));
  const ranges = symbol ? [symbol.range] : filled.toSorted((a, b) => a.start.compareTo(b.start));
  checkSelection(ranges.map((range) => document.getText(range)).join(''));

  const selected = ranges.map((range) => captureRange(document, range));
  const describe = () => selected.map((each) => each.describe(folder));
  const part = symbol
    ? `“${excerpt(symbol.name, 40)}”`
    : ranges[1]
      ? t`${ranges.length} selections`
      : describe().map(linesIn);
  return {
    name: t`${part} of ${folderName(document.fileName)}`,
    files: document.uri.scheme === 'file' ? [realPath(document.uri.fsPath)] : [],
    anchor: anchorAt(document, ranges),
    prompt: (instruction) => promptWithText(instruction, ...describe()),
  };
}

const linesIn = ({ firstLine, lastLine }: CodeSelection) =>
  firstLine === lastLine ? t`line ${firstLine}` : t`lines ${firstLine}-${lastLine}`;

/** The innermost function or type, or else whatever is declared there at the top level. */
async function symbolAround({ uri }: vscode.TextDocument, position: vscode.Position) {
  const around = (symbols: readonly vscode.DocumentSymbol[] = []): vscode.DocumentSymbol[] => {
    const symbol = symbols.find(({ range }) => range.contains(position));
    return symbol ? [symbol, ...around(symbol.children)] : [];
  };
  const nested = around(await vscode.commands.executeCommand('vscode.executeDocumentSymbolProvider', uri));
  return nested.findLast(({ kind }) => WHOLES.has(kind)) ?? nested[0];
}
