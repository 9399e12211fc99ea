import * as vscode from 'vscode';
import { language } from '../../common/l10n.ts';
import type { Access } from '../../model/access.ts';
import { ACCESS_LEVELS, narrower } from '../../model/access.ts';
import type { ProjectSettings } from '../../model/profiles.ts';
import type { FolderSettings, UserSettings } from '../../model/settings.ts';
import type { EditorSettings } from '../../protocol/engine.ts';
import { serverPassword } from '../setup/server-password.ts';
import { editorUri, windowFolders } from './folders.ts';
import { configuration, settings, usersOwn } from './settings.ts';

const positive = (value: unknown) => (typeof value === 'number' && value > 0 ? value : undefined);
const listed = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** A level that is misspelt counts as the narrowest. */
const levelOf = (value: unknown): Access => ACCESS_LEVELS.find((level) => level === value) ?? 'read';

function userSettings(): UserSettings {
  const own = (key: string) => usersOwn(key) ?? configuration().inspect(key)?.defaultValue;
  const ownPositive = (key: string) =>
    positive(usersOwn(key)) ?? Number(configuration().inspect(key)?.defaultValue);
  const runner = own('tasks.runner');
  return {
    server: { opencodePath: settings.opencodePath(), serverUrl: settings.serverUrl() },
    hrackPath: settings.hrackPath(),
    hrackTransport: settings.hrackTransport(),
    runner: runner === 'cli' || runner === 'server' ? runner : 'auto',
    concurrency: ownPositive('tasks.concurrency'),
    timeoutMinutes: ownPositive('tasks.timeoutMinutes'),
    access: levelOf(own('access')),
    profiles: listed(own('profiles')),
    language,
  };
}

function folderSettings(path: string): FolderSettings {
  const uri = editorUri(path);
  /** The folder's value, then the workspace's. */
  function shared(key: string): unknown[] {
    const { workspaceFolderValue, workspaceValue } = configuration(uri).inspect(key) ?? {};
    return [workspaceFolderValue, workspaceValue].filter((value) => value !== undefined);
  }
  return {
    path,
    ceiling: shared('access').map(levelOf).reduce(narrower, 'opencode'),
    profiles: shared('profiles').flatMap(listed),
    timeoutMinutes: positive(shared('tasks.timeoutMinutes')[0]),
    concurrency: positive(shared('tasks.concurrency')[0]),
    encoding: `${vscode.workspace.getConfiguration('files', uri).get('encoding')}`,
  };
}

export const projectSettings = (folder: string): ProjectSettings => ({
  user: userSettings(),
  folder: folderSettings(folder),
});

/** All that the engine is told. An untrusted window names no folder, so that nothing starts in one. */
export const editorSettings = async (secrets: vscode.SecretStorage): Promise<EditorSettings> => ({
  user: userSettings(),
  folders: vscode.workspace.isTrusted ? windowFolders().map(folderSettings) : [],
  serverPassword: await serverPassword(secrets),
});
