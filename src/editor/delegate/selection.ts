import * as vscode from 'vscode';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { shortPath } from '../../common/paths.ts';
import { type CodeSelection, checkSelection } from '../../compose/prompt.ts';
import { realPath } from '../../platform/real-path.ts';

const SEVERITIES = ['error', 'warning', 'note', 'hint'];

/** Selected code as it was at one moment. */
export interface Selected {
  /** As an agent that works in `folder` should be told of it. */
  describe(folder: string): CodeSelection;
}

/** The file that holds a document's text. For a notebook's cell that is the notebook, and `cell` counts from 1. */
export function homeOf(document: vscode.TextDocument) {
  const cell = vscode.workspace.notebookDocuments
    .flatMap((notebook) => notebook.getCells())
    .find((each) => each.document === document);
  const file = cell?.notebook ?? document;
  return { file, uri: file.uri, cell: cell && cell.index + 1 };
}

export function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new UserError(t`Open a file and select some code first.`);
  return editor;
}

export function captureRange(document: vscode.TextDocument, selection: vscode.Range): Selected {
  const text = document.getText(selection);
  checkSelection(text);

  const { start, end } = selection;
  const diagnostics = vscode.languages
    .getDiagnostics(document.uri)
    .filter(({ range }) => range.intersection(selection) && !(range.start.isEqual(end) && !range.isEmpty))
    .sort((a, b) => a.severity - b.severity)
    .map(({ range, severity, message, source }) => ({
      line: range.start.line + 1,
      severity: SEVERITIES[severity] ?? 'note',
      message,
      source,
    }));
  const { file, uri, cell } = homeOf(document);
  return {
    describe: (folder) => ({
      path: uri.scheme === 'file' ? shortPath(folder, realPath(uri.fsPath)) : undefined,
      ...(cell && { cell }),
      language: document.languageId,
      firstLine: start.line + 1,
      lastLine: lastLineOf(selection) + 1,
      text,
      isUnsaved: file.isDirty,
      diagnostics,
    }),
  };
}

/** Selecting whole lines leaves the cursor at the start of the next, which is not selected. */
export const lastLineOf = ({ end }: vscode.Range): number => (end.character === 0 ? end.line - 1 : end.line);
