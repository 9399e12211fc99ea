import * as vscode from 'vscode';
import type { Commands } from '../commands.ts';
import type { DiagnoseParts } from './diagnose.ts';

interface SetupParts extends DiagnoseParts {
  readonly commands: Commands;
  readonly log: vscode.LogOutputChannel;
}

/** The commands for when something does not work. */
export function registerSetup(parts: SetupParts): void {
  const { commands, context, engine, log } = parts;
  const refresh = () =>
    vscode.window.withProgress({ location: { viewId: 'patchbay.sessions' } }, () =>
      engine.call('sources.reconnect', {}),
    );

  commands.register(['refresh', 'setServerPassword', 'diagnose', 'showLog'], async () => ({
    refresh,
    async setServerPassword() {
      const { askServerPassword } = await import('./server-password.ts');
      const { editorSettings } = await import('../workspace/project-settings.ts');
      if (!(await askServerPassword(context.secrets))) return;
      await engine.call('editor.settings', await editorSettings(context.secrets));
      await refresh();
    },
    diagnose: async () => (await import('./diagnose.ts')).showDiagnosis(parts),
    showLog: () => log.show(),
  }));
}
