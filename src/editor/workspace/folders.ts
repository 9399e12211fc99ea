import * as vscode from 'vscode';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { folderKey, isInside } from '../../common/paths.ts';
import { realPath } from '../../platform/real-path.ts';

const localFolders = () =>
  (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === 'file');

export const windowFolders = (): string[] => localFolders().map(({ uri }) => realPath(uri.fsPath));

/** The editor's own spelling of a path, so that a file is not opened a second time under its real name. */
export function editorUri(path: string): vscode.Uri {
  for (const { uri } of localFolders()) {
    const real = realPath(uri.fsPath);
    if (folderKey(real) === folderKey(path)) return uri;
    if (isInside(real, path)) return vscode.Uri.file(uri.fsPath + path.slice(real.length));
  }
  return vscode.Uri.file(path);
}

/** The workspace folder that holds `resource`, else the only one, else the one that the user picks. */
export async function chooseFolder(resource?: vscode.Uri): Promise<string | undefined> {
  const folders = localFolders();
  if (folders.length === 0) {
    throw new UserError(t`An agent needs a folder to work in, and this window has none open.`, 'open-folder');
  }
  const folder =
    (resource && vscode.workspace.getWorkspaceFolder(resource)) ??
    (folders.length === 1
      ? folders[0]
      : await vscode.window.showWorkspaceFolderPick({
          placeHolder: t`Which folder should the agent work in?`,
        }));
  return folder && realPath(folder.uri.fsPath);
}

export function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new UserError(
    t`This folder is not trusted, and starting an agent here would run its plugins and commands.`,
    'trust-folder',
  );
}
