import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { t } from '../../common/l10n.ts';
import { ACCESS_LEVELS } from '../../model/access.ts';
import { ACCESS_HINTS } from '../delegate/input.ts';
import { agentItems, modelItems } from '../ui/catalog-items.ts';
import { commandButton, notify } from '../ui/notifications.ts';
import { chooseFolder, requireTrust } from '../workspace/folders.ts';

type Item = vscode.QuickPickItem & { value?: string };

const USUAL: Item = { label: t`OpenCode’s default` };

const LEVELS: Item[] = ACCESS_LEVELS.map((value) => ({
  label: value,
  description: ACCESS_HINTS[value],
  value,
}));

const pick = (what: string, items: Item[] | Promise<Item[]>) =>
  vscode.window.showQuickPick(items, { title: t`New Profile: ${what}`, matchOnDescription: true });

/** Adds a profile to the user's own settings, from the models and agents that their OpenCode has. */
export async function newProfile(engine: EngineClient): Promise<void> {
  requireTrust();
  const folder = await chooseFolder();
  if (!folder) return;
  const catalog = engine.call('folder.catalog', { folder });
  const model = await pick(
    t`Model`,
    catalog.then((loaded) => [USUAL, ...modelItems(loaded)]),
  );
  const agent =
    model &&
    (await pick(
      t`Agent`,
      catalog.then((loaded) => [USUAL, ...agentItems(loaded)]),
    ));
  const access = agent && (await pick(t`Access`, LEVELS));
  if (!access) return;

  const configuration = vscode.workspace.getConfiguration('patchbay');
  const profiles = [configuration.inspect<{ name?: string }[]>('profiles')?.globalValue ?? []].flat();
  const name = await vscode.window.showInputBox({
    title: t`New Profile: Name`,
    prompt: t`A profile named “default” is used when no other is picked.`,
    validateInput(value) {
      if (profiles.some((profile) => profile?.name === value.trim()))
        return t`You have a profile of that name.`;
      return value.trim() ? undefined : t`A profile needs a name.`;
    },
  });
  if (!name) return;
  const profile = { name: name.trim(), model: model.value, agent: agent.value, access: access.value };
  await configuration.update('profiles', [...profiles, profile], vscode.ConfigurationTarget.Global);
  const reveal = { revealSetting: { key: 'patchbay.profiles' } };
  const edit = commandButton(t`Edit Profiles`, 'workbench.action.openSettingsJson', reveal);
  void notify('info', t`Delegate now offers the profile “${profile.name}”.`, edit);
}
