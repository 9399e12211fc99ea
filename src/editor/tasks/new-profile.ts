import * as vscode from 'vscode';
import { ACCESS_LEVELS } from '../../core/access.ts';
import { agentItems, modelItems } from '../catalog-items.ts';
import { ACCESS_HINTS } from '../delegate/input.ts';
import { chooseFolder } from '../folders.ts';
import { commandButton, notify } from '../notifications.ts';
import type { Patchbay } from '../patchbay.ts';

type Item = vscode.QuickPickItem & { value?: string };

const USUAL: Item = { label: 'OpenCode’s default' };

const LEVELS: Item[] = ACCESS_LEVELS.map((value) => ({
  label: value,
  description: ACCESS_HINTS[value],
  value,
}));

const pick = (what: string, items: Item[] | Promise<Item[]>) =>
  vscode.window.showQuickPick(items, { title: `New Profile: ${what}`, matchOnDescription: true });

/** Adds a profile to the user's own settings, from the models and agents that their OpenCode has. */
export async function newProfile({ sources }: Patchbay): Promise<void> {
  const folder = await chooseFolder();
  if (!folder) return;
  const catalog = (await sources.opencode()).catalog(folder);
  const model = await pick(
    'Model',
    catalog.then((loaded) => [USUAL, ...modelItems(loaded)]),
  );
  const agent =
    model &&
    (await pick(
      'Agent',
      catalog.then((loaded) => [USUAL, ...agentItems(loaded)]),
    ));
  const access = agent && (await pick('Access', LEVELS));
  if (!access) return;

  const configuration = vscode.workspace.getConfiguration('patchbay');
  const profiles = [configuration.inspect<{ name?: string }[]>('profiles')?.globalValue ?? []].flat();
  const name = await vscode.window.showInputBox({
    title: 'New Profile: Name',
    prompt: 'A profile named “default” is used when no other is picked.',
    validateInput(value) {
      if (profiles.some((profile) => profile?.name === value.trim()))
        return 'You have a profile of that name.';
      return value.trim() ? undefined : 'A profile needs a name.';
    },
  });
  if (!name) return;
  const profile = { name: name.trim(), model: model.value, agent: agent.value, access: access.value };
  await configuration.update('profiles', [...profiles, profile], vscode.ConfigurationTarget.Global);
  const reveal = { revealSetting: { key: 'patchbay.profiles' } };
  const edit = commandButton('Edit Profiles', 'workbench.action.openSettingsJson', reveal);
  void notify('info', `Delegate now offers the profile “${profile.name}”.`, edit);
}
