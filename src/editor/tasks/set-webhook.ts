import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { faultOfUrl, WEBHOOK_KEY, type WebhookTarget } from '../../tasks/webhook.ts';
import type { Patchbay } from '../patchbay.ts';
import { notify } from '../ui/notifications.ts';

export async function setWebhook({ context, sources }: Patchbay): Promise<void> {
  const services: (vscode.QuickPickItem & { format?: WebhookTarget['format'] })[] = [
    { label: 'Discord', format: 'discord' },
    { label: 'Slack', format: 'slack' },
    { label: t`Plain JSON`, format: 'json' },
    { label: t`None`, description: t`Forget the URL and send nothing` },
  ];
  const title = t`Task Webhook`;
  const placeHolder = t`It is sent the title and the outcome of each task, and nothing else`;
  const service = await vscode.window.showQuickPick(services, { title, placeHolder });
  if (!service) return;
  if (!service.format) return context.secrets.delete(WEBHOOK_KEY);
  const url = await vscode.window.showInputBox({
    title: t`Task Webhook URL`,
    prompt: t`Kept in the editor’s secret storage. A test message is sent.`,
    password: true,
    ignoreFocusOut: true,
    validateInput: faultOfUrl,
  });
  if (!url) return;
  const target: WebhookTarget = { version: 1, format: service.format, url: url.trim() };
  await context.secrets.store(WEBHOOK_KEY, JSON.stringify(target));
  const fault = await (await sources.tasks()).webhook.tell(t`Patchbay test message`, 'done');
  if (fault) void notify('warning', t`The webhook is saved, but the test message failed. ${fault}`);
  else void notify('info', t`The webhook took the test message.`);
}
