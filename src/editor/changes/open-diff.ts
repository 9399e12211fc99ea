import * as vscode from 'vscode';
import { revealHidden } from '../../common/text.ts';

export interface Sides {
  readonly file: vscode.Uri;
  readonly left: vscode.Uri;
  readonly right: vscode.Uri;
  readonly missing?: 'before' | 'after';
}

export async function openDiff(title: string, { left, right }: Sides): Promise<void> {
  await vscode.commands.executeCommand('vscode.diff', left, right, revealHidden(title));
}

export async function openDiffs(title: string, files: readonly Sides[]): Promise<void> {
  // The editor marks a file as added or deleted by the side that it lacks.
  const resources = files.map(({ file, left, right, missing }) => [
    file,
    missing === 'before' ? undefined : left,
    missing === 'after' ? undefined : right,
  ]);
  await vscode.commands.executeCommand('vscode.changes', revealHidden(title), resources);
}

export const openOneOrAll = (title: string, files: readonly Sides[]): Promise<void> =>
  files[0] && files.length === 1 ? openDiff(title, files[0]) : openDiffs(title, files);
