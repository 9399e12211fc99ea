import { mkdir, readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import type * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { shellQuoted } from '../../common/text.ts';
import { writeAtomic } from '../../platform/atomic-write.ts';
import { unlessAbsent } from '../../platform/files.ts';

/** Gives the editor's terminals the `patchbay` command, which runs on the editor's own runtime. */
export async function putCommandOnPath(context: vscode.ExtensionContext): Promise<void> {
  const folder = join(context.globalStorageUri.fsPath, 'bin');
  const words = [process.execPath, context.asAbsolutePath('dist/cli.cjs')];
  // Git Bash on Windows runs the first of these too.
  const scripts: Record<string, string> = {
    patchbay: `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${words.map(shellQuoted).join(' ')} "$@"\n`,
  };
  if (process.platform === 'win32') {
    const command = words.map((word) => `"${word.replaceAll('%', '%%')}"`).join(' ');
    scripts['patchbay.cmd'] = `@echo off\r\nsetlocal\r\nset ELECTRON_RUN_AS_NODE=1\r\n${command} %*\r\n`;
  }
  const variables = context.environmentVariableCollection;
  const addition = delimiter + folder;
  // Any change makes the editor ask to restart its terminals.
  if (variables.get('PATH')?.value !== addition) variables.append('PATH', addition);
  variables.description = t`Adds the “patchbay” command`;
  await mkdir(folder, { recursive: true });
  for (const [name, script] of Object.entries(scripts)) {
    const file = join(folder, name);
    if ((await readFile(file, 'utf8').catch(unlessAbsent)) !== script)
      await writeAtomic(file, script, { mode: 0o755 });
  }
}
