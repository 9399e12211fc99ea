import * as vscode from 'vscode';
import { shortPath } from '../../core/folder.ts';
import { t } from '../../core/l10n.ts';
import { Problem } from '../../core/problem.ts';
import { type CodeSelection, checkSelection } from '../../tasks/prompt.ts';
import { realPath } from '../folders.ts';

const SEVERITIES = ['error', 'warning', 'note', 'hint'];

/** What was selected when a command began. The user may move on before it is sent. */
export interface Selected {
  readonly document: vscode.TextDocument;
  /** As an agent that works in `folder` should be told of it. */
  describe(folder: string): CodeSelection;
}

export function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Problem(t`Open a file and select some code first.`);
  return editor;
}

export function captureSelection({ document, selection } = activeEditor()): Selected {
  return captureRange(document, selection);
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
  return {
    document,
    describe: (folder) => ({
      path: document.uri.scheme === 'file' ? shortPath(folder, realPath(document.uri.fsPath)) : undefined,
      language: document.languageId,
      firstLine: start.line + 1,
      lastLine: lastLineOf(selection) + 1,
      text,
      isUnsaved: document.isDirty,
      diagnostics,
    }),
  };
}

/** Selecting whole lines leaves the cursor at the start of the next, which is not selected. */
export const lastLineOf = ({ end }: vscode.Range): number => (end.character === 0 ? end.line - 1 : end.line);

/** An agent edits the file on disk, so unsaved typing has to be there first. */
export async function saveForAgent(document: vscode.TextDocument): Promise<void> {
  if (!document.isDirty || document.uri.scheme !== 'file' || (await document.save())) return;
  throw new Problem(
    t`${vscode.workspace.asRelativePath(document.uri)} could not be saved, so nothing was sent.`,
  );
}
