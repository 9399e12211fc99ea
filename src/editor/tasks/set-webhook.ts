import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { t } from '../../common/l10n.ts';
import { faultOfUrl, type WebhookTarget } from '../../model/webhook.ts';
import { notify } from '../ui/notifications.ts';

export async function setWebhook(engine: EngineClient): Promise<void> {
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
  if (!service.format) return void (await engine.call('webhook.set', { target: null }));
  const url = await vscode.window.showInputBox({
    title: t`Task Webhook URL`,
    prompt: t`Kept in a file that only you can read. A test message is sent.`,
    password: true,
    ignoreFocusOut: true,
    validateInput: faultOfUrl,
  });
  if (!url) return;
  const target: WebhookTarget = { version: 1, format: service.format, url: url.trim() };
  const fault = await engine.call('webhook.set', { target });
  if (fault) void notify('warning', t`The webhook is saved, but the test message failed. ${fault}`);
  else void notify('info', t`The webhook took the test message.`);
}
