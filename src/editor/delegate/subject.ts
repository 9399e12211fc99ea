import * as vscode from 'vscode';
import type { Emitter } from '../../common/emitter.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { folderName, shortPath } from '../../common/paths.ts';
import { excerpt, fileCount } from '../../common/text.ts';
import { textUnlikeDisk } from '../../compose/files.ts';
import { promptWithFiles, promptWithText } from '../../compose/prompt.ts';
import { realPath } from '../../platform/real-path.ts';
import { textReader } from '../workspace/text-reader.ts';
import type { Anchor } from './anchors.ts';
import { FollowedCode } from './followed.ts';
import { homeOf, lastLineOf } from './selection.ts';

/** As much as a selection may hold. */
const MAX_INLINED = 2 ** 20;
const { Function: Func, Method, Constructor, Class, Interface, Enum, Struct } = vscode.SymbolKind;
/** A local variable or a property is a symbol too, but too small to be what the user means. */
const WHOLES = new Set([Func, Method, Constructor, Class, Interface, Enum, Struct]);

/** What a task is about. Its name, anchor and prompt are of the code as it is when they are read. */
export interface TaskSubject {
  /** Completes "Delegate …". */
  readonly name: string;
  readonly files: readonly string[];
  readonly anchor?: Anchor;
  readonly onMove?: Emitter['on'];
  prompt(instruction: string): Promise<string>;
  dispose?(): void;
}

export function filesAsSubject(folder: string, paths: readonly string[]): TaskSubject {
  const files = paths.map(realPath);
  const [only = '', another] = files;
  return {
    name: another ? fileCount(files.length) : folderName(only),
    files,
    async prompt(instruction) {
      const texts = [];
      let room = MAX_INLINED;
      for (const file of files) {
        const text = await textUnlikeDisk(file, textReader);
        if (text === undefined) continue;
        room -= Buffer.byteLength(text);
        const path = shortPath(folder, file);
        if (room < 0)
          throw new UserError(
            t`${path} is unsaved or not UTF-8, and too much to send as text. Save it as UTF-8, or delegate less.`,
          );
        texts.push({ path, text });
      }
      return promptWithFiles(
        instruction,
        files.map((file) => shortPath(folder, file)),
        texts,
      );
    },
  };
}

/** The selections, or where nothing is selected, the symbol around the cursor or else the notebook's cell. */
export async function codeAsSubject(
  folder: string,
  document: vscode.TextDocument,
  selections: readonly vscode.Range[],
): Promise<TaskSubject> {
  const { uri, cell } = homeOf(document);
  const filled = selections.filter((range) => document.getText(range).trim());
  const symbol = !filled[0] && selections[0] && (await symbolAround(document, selections[0].start));
  const wholeCell =
    cell && !filled[0] && document.validateRange(new vscode.Range(0, 0, document.lineCount, 0));
  const whole = symbol ? symbol.range : wholeCell;
  const code = new FollowedCode(
    document,
    whole ? [whole] : filled.toSorted((a, b) => a.start.compareTo(b.start)),
  );
  const place = cell ? t`${folderName(uri.path)}, cell ${cell}` : folderName(uri.path);
  return {
    get name() {
      const { ranges } = code;
      if (symbol) return t`${`“${excerpt(symbol.name, 40)}”`} of ${place}`;
      if (ranges.length > 1) return t`${t`${ranges.length} selections`} of ${place}`;
      return ranges[0] ? t`${linesIn(ranges[0])} of ${place}` : place;
    },
    files: uri.scheme === 'file' ? [realPath(uri.fsPath)] : [],
    get anchor() {
      return code.anchor;
    },
    onMove: code.onMove,
    prompt: async (instruction) => promptWithText(instruction, ...(await code.describe(folder))),
    dispose: () => code.dispose(),
  };
}

function linesIn(range: vscode.Range): string {
  const [first, last] = [range.start.line + 1, lastLineOf(range) + 1];
  return first === last ? t`line ${first}` : t`lines ${first}-${last}`;
}

/** The innermost function or type, or else whatever is declared there at the top level. */
async function symbolAround({ uri }: vscode.TextDocument, position: vscode.Position) {
  const around = (symbols: readonly vscode.DocumentSymbol[] = []): vscode.DocumentSymbol[] => {
    const symbol = symbols.find(({ range }) => range.contains(position));
    return symbol ? [symbol, ...around(symbol.children)] : [];
  };
  const nested = around(await vscode.commands.executeCommand('vscode.executeDocumentSymbolProvider', uri));
  return nested.findLast(({ kind }) => WHOLES.has(kind)) ?? nested[0];
}
