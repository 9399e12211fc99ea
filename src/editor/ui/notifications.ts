import PQueue from 'p-queue';
import * as vscode from 'vscode';
import { messageOf, type Remedy, UserError, Warning } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Log } from '../../common/log.ts';
import { escapeUiText } from './escape-text.ts';

export interface Button {
  readonly title: string;
  run(): unknown;
}

export const commandButton = (title: string, command: string, ...args: unknown[]): Button => ({
  title,
  run: () => vscode.commands.executeCommand(command, ...args),
});

const settingButton = (title: string, key: string) =>
  commandButton(title, 'workbench.action.openSettings', `@id:patchbay.${key}`);

const pageButton = (title: string, url: string): Button => ({
  title,
  run: () => vscode.env.openExternal(vscode.Uri.parse(url)),
});

const REMEDIES: Record<Remedy, Button> = {
  'install-opencode': pageButton(t`Install OpenCode`, 'https://opencode.ai/docs/'),
  'connect-model': pageButton(t`Set Up a Model`, 'https://opencode.ai/docs/providers/'),
  'set-opencode-path': settingButton(t`Set Path`, 'opencode.path'),
  'set-server-url': settingButton(t`Set Server URL`, 'opencode.serverUrl'),
  'set-hrack-path': settingButton(t`Set HRack Path`, 'hrack.path'),
  'set-encoding': commandButton(t`Set Encoding`, 'workbench.action.openSettings', '@id:files.encoding'),
  'set-server-password': commandButton(t`Enter Password`, 'patchbay.setServerPassword'),
  'retry-connection': commandButton(t`Retry`, 'patchbay.refresh'),
  'open-folder': commandButton(t`Open Folder`, 'vscode.openFolder'),
  'trust-folder': commandButton(t`Manage Trust`, 'workbench.trust.manage'),
  diagnose: commandButton(t`Diagnose`, 'patchbay.diagnose'),
  'show-log': commandButton(t`Show Log`, 'patchbay.showLog'),
};

const SHOW = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

/** The editor shows no toast for a fourth notification within 800 ms. The rest is for delays on the way. */
const toasts = new PQueue({ intervalCap: 3, interval: 1200, strict: true });

/** The one way to a notification. Resolves when it is dismissed or its button's work is done, which may be never. */
export async function notify(
  severity: keyof typeof SHOW,
  message: string,
  ...buttons: Button[]
): Promise<void> {
  const pressed = await toasts.add(async () => SHOW[severity](escapeUiText(message), ...buttons), {
    // Requests are warnings, and an agent waits on each.
    priority: severity === 'warning' ? 1 : 0,
  });
  await pressed?.run();
}

export function showError(log: Log, error: unknown, ...extra: Button[]): void {
  const isForUser = error instanceof UserError;
  log.warn((!isForUser && error instanceof Error && error.stack) || messageOf(error));
  const remedies: readonly Remedy[] = isForUser ? error.remedies : ['show-log'];
  void notify(
    error instanceof Warning ? 'warning' : 'error',
    messageOf(error),
    ...remedies.map((remedy) => REMEDIES[remedy]),
    ...extra,
  );
}

export const openButton = (sessionId: string): Button =>
  commandButton(t`Open Session`, 'patchbay.goToSession', { sessionId });
