import type * as vscode from 'vscode';
import type { ProfileSettings } from '../../tasks/profiles.ts';
import type { RunnerChoice } from '../../tasks/runner.ts';
import { editorUri } from '../workspace/folders.ts';
import { configuration, settings, usersOwn } from '../workspace/settings.ts';

function positive(key: string, scope?: vscode.Uri): number {
  const value = configuration(scope).get(key);
  const isUsable = typeof value === 'number' && value > 0;
  return isUsable ? value : Number(configuration().inspect(key)?.defaultValue);
}

export const concurrency = (): number => Math.ceil(positive('tasks.concurrency'));

export function runner(): RunnerChoice {
  const choice = usersOwn('tasks.runner');
  // Whoever names a server wants the work done there, or not at all.
  return choice === 'cli' ? 'cli' : choice === 'server' || settings.serverUrl() ? 'server' : 'auto';
}

export function profileSettings(folder: string): ProfileSettings {
  const uri = editorUri(folder);
  const profiles = configuration(uri).inspect('profiles');
  return {
    own: profiles?.globalValue,
    shared: [profiles?.workspaceFolderValue, profiles?.workspaceValue],
    access: settings.access(uri),
    ceiling: settings.access(uri, 'opencode'),
    timeoutMinutes: positive('tasks.timeoutMinutes', uri),
  };
}
