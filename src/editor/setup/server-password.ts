import * as vscode from 'vscode';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { settings } from '../workspace/settings.ts';

/** Kept per URL, so that changing the setting never sends one server's password to another. */
const keyFor = (url: string) => `server-password:${url}`;

export async function serverPassword(secrets: vscode.SecretStorage): Promise<string | undefined> {
  const url = settings.serverUrl();
  return url && secrets.get(keyFor(url));
}

/** Resolves to whether it was changed. */
export async function askServerPassword(secrets: vscode.SecretStorage): Promise<boolean> {
  const url = settings.serverUrl();
  if (!url)
    throw new UserError(t`A password is only needed for a server that you run yourself.`, 'set-server-url');
  const password = await vscode.window.showInputBox({
    title: t`OpenCode Server Password`,
    prompt: t`Kept in the editor's secret storage, and in a file that only you can read. Leave it empty to forget it.`,
    password: true,
    ignoreFocusOut: true,
  });
  if (password === undefined) return false;
  await (password ? secrets.store(keyFor(url), password) : secrets.delete(keyFor(url)));
  return true;
}
