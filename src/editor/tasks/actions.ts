import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { t } from '../../common/l10n.ts';
import { canRetry, STATE_LABELS } from '../../model/session.ts';
import { newTaskId } from '../../model/task-id.ts';
import type { Command } from '../commands.ts';
import type { DelegatedSelections } from '../delegate/delegated-selections.ts';
import { ableTo, onceOnSession, onSession } from '../sessions/choose.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import { notify } from '../ui/notifications.ts';
import { requireTrust } from '../workspace/folders.ts';
import { newProfile } from './new-profile.ts';
import { setWebhook } from './set-webhook.ts';

export interface TaskParts {
  readonly engine: EngineClient;
  readonly selections: DelegatedSelections;
}

const IN_QUEUE = ableTo('reorder', t`be moved in the queue`);

export function taskCommands(parts: TaskParts) {
  const { engine } = parts;
  const { store } = engine;
  return {
    runNext: onSession(store, IN_QUEUE, ({ id }) => engine.call('task.runNext', { taskId: id })),
    runAfter: onSession(store, IN_QUEUE, ({ id }) => runAfter(engine, id)),
    retry: onceOnSession(store, { to: t`be retried`, fits: canRetry }, ({ id }) => retry(parts, id)),
    newProfile: () => newProfile(engine),
    setWebhook: () => setWebhook(engine),
  } satisfies Record<string, Command>;
}

async function runAfter(engine: EngineClient, taskId: string): Promise<void> {
  const others = (await engine.call('task.couldPrecede', { taskId })).flatMap(
    (id) => engine.store.session(id) ?? [],
  );
  const items = others.map(({ id, title, state }) => ({
    label: escapeUiText(title),
    description: STATE_LABELS[state],
    id,
  }));
  if (items.length === 0) return void notify('info', t`There is no other task that it could run after.`);
  const first = await vscode.window.showQuickPick(items, { title: t`Run After Which Task?` });
  if (first) await engine.call('task.runAfter', { taskId, firstId: first.id });
}

async function retry({ engine, selections }: TaskParts, taskId: string): Promise<void> {
  requireTrust();
  const newId = newTaskId();
  // Its notification and its row both keep their Retry after the other was pressed.
  if ((await engine.call('task.retry', { taskId, newId })) === 'already-retried')
    return void notify('info', t`That task is already being retried.`);
  (await selections.anchors()).copy(taskId, newId);
}
