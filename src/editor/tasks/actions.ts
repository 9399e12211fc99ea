import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { narrower } from '../../model/access.ts';
import { isActive, type Session, STATE_LABELS } from '../../model/session.ts';
import { newTask, type Task } from '../../tasks/task.ts';
import type { Patchbay } from '../patchbay.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import { notify } from '../ui/notifications.ts';
import { profileSettings } from './settings.ts';

export async function runNext({ sources }: Patchbay, session: Session): Promise<void> {
  const tasks = await sources.tasks();
  tasks.queue.runNext(tasks.taskOf(session));
}

export async function runAfter({ sources }: Patchbay, session: Session): Promise<void> {
  const tasks = await sources.tasks();
  const items = tasks.queue
    .couldPrecede(tasks.taskOf(session))
    .map((task) => ({ label: escapeUiText(task.title), description: STATE_LABELS[task.state], task }));
  if (items.length === 0) return void notify('info', t`There is no other task that it could run after.`);
  const first = await vscode.window.showQuickPick(items, { title: t`Run After Which Task?` });
  if (first) tasks.queue.runAfter(tasks.taskOf(session), first.task);
}

/** Runs the same order as a new task. The earlier try stays, unless nothing ever came of it. */
export async function retry({ sources }: Patchbay, session: Session): Promise<void> {
  const tasks = await sources.tasks();
  const earlier = tasks.taskOf(session);
  // Its notification and its row both keep their Retry after the other was pressed.
  const isRetry = ({ writtenAt, prompt }: Task) =>
    writtenAt === earlier.writtenAt && prompt === earlier.prompt;
  if (
    tasks.ledger.tasks
      .values()
      .some((task) => task.id !== earlier.id && isActive(task.state) && isRetry(task))
  )
    return void notify('info', t`That task is already being retried.`);
  const access = narrower(earlier.access, profileSettings(earlier.folder).ceiling);
  const task = newTask({ ...earlier, access, after: undefined }, earlier.writtenAt);
  tasks.anchors.copy(earlier.id, task.id);
  await tasks.queue.add(task);
  if (!earlier.sessionId) tasks.ledger.remove(earlier.id);
}
