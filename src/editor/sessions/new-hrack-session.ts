import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { t } from '../../common/l10n.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import { showError } from '../ui/notifications.ts';
import { chooseFolder, requireTrust } from '../workspace/folders.ts';
import type { SessionParts } from './actions.ts';

const modelKey = (installationId: string) => `hrack-model.v1:${installationId}`;

const withProgress = <T>(title: string, work: () => Promise<T>) =>
  vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title }, work);

export async function newHrackSession(
  { engine, panels, log, context }: SessionParts,
  mode: 'plan' | 'build',
  inFolder?: string,
): Promise<void> {
  requireTrust();
  const folder = inFolder ?? (await chooseFolder());
  if (!folder) return;
  const installationId = await chooseInstallation(engine);
  if (!installationId) return;
  const key = modelKey(installationId);
  const model = context.globalState.get<string>(key) ?? (await chooseModel(engine, installationId));
  if (!model) return;
  try {
    const tab = { folder, installationId, model, mode };
    const opened = engine.store.session(
      await withProgress(t`Opening a tab in HRack…`, () => engine.call('hrack.create', tab)),
    );
    // This took many seconds, in which the user may have gone back to typing.
    if (opened) panels.open(opened, { preserveFocus: true });
    await context.globalState.update(key, model);
  } catch (error) {
    // The remembered model may be the cause, so the next try asks again.
    await context.globalState.update(key, undefined);
    showError(log, error);
  }
}

async function chooseInstallation(engine: EngineClient): Promise<string | undefined> {
  const installations = await withProgress(t`Asking HRack for its OpenCode…`, () =>
    engine.call('hrack.installations', {}),
  );
  if (installations.length === 1) return installations[0]?.id;
  const items = installations.map(({ id, label }) => ({ id, label: escapeUiText(label) }));
  return (await vscode.window.showQuickPick(items, { title: t`Which OpenCode should HRack run?` }))?.id;
}

async function chooseModel(engine: EngineClient, installationId: string): Promise<string | undefined> {
  const models = await withProgress(t`Asking HRack for its models…`, () =>
    engine.call('hrack.models', { installationId }),
  );
  if (models.length === 1) return models[0];
  const choice = await vscode.window.showQuickPick(
    models.map((model) => ({ model, label: escapeUiText(model) })),
    { title: t`Model for New HRack Tabs`, placeHolder: t`Asked once. You can change it in each tab.` },
  );
  return choice?.model;
}
