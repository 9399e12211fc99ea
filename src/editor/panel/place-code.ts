import * as vscode from 'vscode';
import { t } from '../../core/l10n.ts';
import { Problem } from '../../core/problem.ts';
import type { PanelParts } from './parts.ts';

/** Puts a code block in place of the current or the delegated selection. It is an edit like any other: Undo takes it back. */
export async function placeCode(
  parts: PanelParts,
  sessionId: string,
  code: string,
  at: 'cursor' | 'task',
): Promise<void> {
  const { document, range } = at === 'cursor' ? cursor(parts) : await delegatedSelection(parts, sessionId);
  const edit = new vscode.WorkspaceEdit();
  const endsItsLine = !range.isEmpty && range.end.character === 0;
  edit.replace(document.uri, range, endsItsLine ? `${code}\n` : code);
  if (!(await vscode.workspace.applyEdit(edit))) throw new Problem(t`That file cannot be edited.`);
  const viewColumn = parts.lastEditor.editor?.viewColumn ?? vscode.ViewColumn.One;
  const editor = await vscode.window.showTextDocument(document, { viewColumn });
  editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

function cursor({ lastEditor: { editor } }: PanelParts) {
  if (editor) return { document: editor.document, range: editor.selection };
  throw new Problem(t`Open the file beside this tab and put the cursor where the code should go.`);
}

async function delegatedSelection({ sources }: PanelParts, sessionId: string) {
  const place = await (await sources.tasks()).anchors.locate(sessionId);
  if (place) return place;
  throw new Problem(
    t`Where the delegated selection is now is not known. Select the code and use Insert instead.`,
  );
}
