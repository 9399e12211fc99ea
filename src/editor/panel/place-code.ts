import * as vscode from 'vscode';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import type { PanelParts } from './parts.ts';

/** Puts a code block in place of the current or the delegated selection. It is an edit like any other: Undo takes it back. */
export async function placeCode(
  parts: PanelParts,
  sessionId: string,
  code: string,
  at: 'cursor' | 'task',
): Promise<void> {
  const place = at === 'cursor' ? await cursor(parts) : await delegatedSelection(parts, sessionId);
  if (!place) return;
  const { document, range } = place;
  const edit = new vscode.WorkspaceEdit();
  const endsItsLine = !range.isEmpty && range.end.character === 0;
  edit.replace(document.uri, range, endsItsLine ? `${code}\n` : code);
  if (!(await vscode.workspace.applyEdit(edit))) throw new UserError(t`That file cannot be edited.`);
  const viewColumn =
    (parts.lastEditor.inSight.find((editor) => editor.document === document) ?? parts.lastEditor.editor)
      ?.viewColumn ?? vscode.ViewColumn.One;
  const editor = await vscode.window.showTextDocument(document, { viewColumn });
  editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

async function cursor({ lastEditor }: PanelParts) {
  const editor = lastEditor.editor ?? (await chooseEditor(lastEditor.inSight));
  return editor && { document: editor.document, range: editor.selection };
}

async function chooseEditor(editors: readonly vscode.TextEditor[]): Promise<vscode.TextEditor | undefined> {
  if (editors.length === 0)
    throw new UserError(t`Open the file beside this tab and put the cursor where the code should go.`);
  const items = editors.map((editor) => ({
    label: escapeUiText(vscode.workspace.asRelativePath(editor.document.uri)),
    description: t`line ${editor.selection.start.line + 1}`,
    editor,
  }));
  return (await vscode.window.showQuickPick(items, { title: t`Insert in Which File?` }))?.editor;
}

async function delegatedSelection({ selections }: PanelParts, sessionId: string) {
  const place = await (await selections.anchors()).locate(sessionId);
  if (place) return place;
  throw new UserError(
    t`Where the delegated selection is now is not known. Select the code and use Insert instead.`,
  );
}
