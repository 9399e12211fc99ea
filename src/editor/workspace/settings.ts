import * as vscode from 'vscode';

export const configuration = (scope?: vscode.Uri) => vscode.workspace.getConfiguration('patchbay', scope);

/** What decides which program runs, or where code is sent, never comes from a workspace. */
export const usersOwn = <T>(key: string) => configuration().inspect<T>(key)?.globalValue;

const text = (key: string) => usersOwn<string>(key)?.trim() || undefined;

export const settings = {
  opencodePath: () => text('opencode.path'),
  serverUrl: () => text('opencode.serverUrl'),
  hrackPath: () => text('hrack.path'),
  hrackTransport: () =>
    (['cli', 'socket'] as const).find((each) => each === usersOwn('hrack.transport')) ?? ('auto' as const),
};
