import * as vscode from 'vscode';

/**
 * Gives a quick pick other rows. The editor reports a row by its index, and a key pressed just before the new
 * rows are drawn reports one of the old. So no index is used twice: the old ones become separators with no label.
 */
export function relist<Item extends vscode.QuickPickItem>(
  pick: vscode.QuickPick<Item | vscode.QuickPickItem>,
  items: readonly Item[],
): void {
  const gaps = pick.items.map(() => ({ label: '', kind: vscode.QuickPickItemKind.Separator }));
  pick.items = [...gaps, ...items];
}
