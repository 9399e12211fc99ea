import * as vscode from 'vscode';
import type { Patchbay } from './patchbay.ts';
import type { Row } from './sessions/tree-items.ts';
import { showError } from './ui/notifications.ts';

/** Registers the manifest's commands. Their code loads when the first one runs. */
export function registerCommands(patchbay: Patchbay): vscode.Disposable[] {
  const declared: { command: string }[] = patchbay.context.extension.packageJSON.contributes.commands;
  return declared.map(({ command }) =>
    vscode.commands.registerCommand(command, async (...args: [target?: Row, more?: unknown]) => {
      if (args[0]?.contextValue) patchbay.tree.holdStill();
      try {
        const { COMMANDS } = await import('./commands.ts');
        await COMMANDS[command.slice('patchbay.'.length)]?.(
          patchbay,
          args[0] ?? { isLost: args.length > 0 },
          args[1],
        );
      } catch (error) {
        showError(patchbay.log, error);
      }
    }),
  );
}
