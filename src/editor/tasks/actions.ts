import * as vscode from 'vscode';
import { narrower } from '../../core/access.ts';
import { canRetry, STATE_LABELS } from '../../core/session.ts';
import { newTask } from '../../tasks/task.ts';
import { faultOfUrl, type WebhookTarget } from '../../tasks/webhook.ts';
import { inert } from '../inert.ts';
import { notify } from '../notifications.ts';
import type { Patchbay } from '../patchbay.ts';
import { ableTo, chooseSession } from '../sessions/choose.ts';
import { profileSettings } from './settings.ts';
import { WEBHOOK_KEY } from './tasks.ts';

const WAITING = ableTo('reorder', 'moved in the queue');

export async function runNext({ store, sources }: Patchbay, sessionId?: string): Promise<void> {
  const session = await chooseSession(store, sessionId, WAITING);
  if (!session) return;
  const tasks = await sources.tasks();
  tasks.queue.runNext(tasks.taskOf(session));
}

export async function runAfter({ store, sources }: Patchbay, sessionId?: string): Promise<void> {
  const session = await chooseSession(store, sessionId, WAITING);
  if (!session) return;
  const tasks = await sources.tasks();
  const items = tasks.queue
    .couldPrecede(tasks.taskOf(session))
    .map((task) => ({ label: inert(task.title), description: STATE_LABELS[task.state], task }));
  if (items.length === 0) return void notify('info', 'There is no other task that it could run after.');
  const first = await vscode.window.showQuickPick(items, { title: 'Run After Which Task?' });
  if (first) tasks.queue.runAfter(tasks.taskOf(session), first.task);
}

/** Runs the same order as a new task. The earlier try stays, unless nothing ever came of it. */
export async function retry({ store, sources }: Patchbay, sessionId?: string): Promise<void> {
  const session = await chooseSession(store, sessionId, { to: 'retried', fits: canRetry });
  if (!session) return;
  const tasks = await sources.tasks();
  const earlier = tasks.taskOf(session);
  const access = narrower(earlier.access, profileSettings(earlier.folder).ceiling);
  const task = newTask({ ...earlier, access, after: undefined }, earlier.writtenAt);
  tasks.anchors.copy(earlier.id, task.id);
  await tasks.queue.add(task);
  if (!earlier.sessionId) tasks.ledger.remove(earlier.id);
}

export async function setWebhook({ context, sources }: Patchbay): Promise<void> {
  const services: (vscode.QuickPickItem & { format?: WebhookTarget['format'] })[] = [
    { label: 'Discord', format: 'discord' },
    { label: 'Slack', format: 'slack' },
    { label: 'Plain JSON', format: 'json' },
    { label: 'None', description: 'Forget the URL and send nothing' },
  ];
  const title = 'Task Webhook';
  const placeHolder = 'It is sent the title and the outcome of each task, and nothing else';
  const service = await vscode.window.showQuickPick(services, { title, placeHolder });
  if (!service) return;
  if (!service.format) return context.secrets.delete(WEBHOOK_KEY);
  const url = await vscode.window.showInputBox({
    title: `${title} URL`,
    prompt: 'Kept in the editor’s secret storage. A test message is sent.',
    password: true,
    ignoreFocusOut: true,
    validateInput: faultOfUrl,
  });
  if (!url) return;
  const target: WebhookTarget = { version: 1, format: service.format, url: url.trim() };
  await context.secrets.store(WEBHOOK_KEY, JSON.stringify(target));
  const fault = await (await sources.tasks()).webhook.tell('Patchbay test message', 'done');
  if (fault) void notify('warning', `The webhook is saved, but the test message failed. ${fault}`);
  else void notify('info', 'The webhook took the test message.');
}
