import * as vscode from 'vscode';
import { ACCESS_LEVELS, type Access, narrower } from '../../model/access.ts';

export const configuration = (scope?: vscode.Uri) => vscode.workspace.getConfiguration('patchbay', scope);

/** What decides which program runs, or where code is sent, never comes from a workspace. */
export const usersOwn = <T>(key: string) => configuration().inspect<T>(key)?.globalValue;

const text = (key: string) => usersOwn<string>(key)?.trim() || undefined;

export const settings = {
  opencodePath: () => text('opencode.path'),
  serverUrl: () => text('opencode.serverUrl'),
  hrackPath: () => text('hrack.path'),
  hrackTransport: () => usersOwn<'auto' | 'cli' | 'socket'>('hrack.transport') ?? 'auto',

  /** The user's level, which a workspace or folder may narrow but never widen. */
  access(folder: vscode.Uri, own?: Access): Access {
    const set = configuration(folder).inspect<unknown>('access');
    return [own ?? set?.globalValue ?? set?.defaultValue, set?.workspaceValue, set?.workspaceFolderValue]
      .filter((value) => value !== undefined)
      .map((value) => ACCESS_LEVELS.find((level) => level === value) ?? 'read')
      .reduce(narrower);
  },
};
