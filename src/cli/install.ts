#!/usr/bin/env node
// The `opencode-patchbay` command of the npm package: installs the .vsix that comes with it into an editor.

import { spawnSync } from 'node:child_process';
import { dirname, join, resolve } from 'node:path';
import which from 'which';

const EDITORS = ['code', 'code-insiders', 'codium', 'cursor', 'windsurf', 'code-server'];
const MAC_APP = '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code';
const USAGE = 'Usage: opencode-patchbay [editor command] [options for the editor]';

function install([named, ...options]: string[]): number {
  if (named?.startsWith('-')) {
    console.log(USAGE);
    return named === '--help' ? 0 : 2;
  }
  const candidates = named ? [named] : [...EDITORS, MAC_APP];
  const editor = candidates
    .flatMap((name) => which.sync(name, { nothrow: true, all: true }) ?? [])
    // On Windows the current folder is searched first, and may be anyone's repository.
    .find((found) => named || dirname(resolve(found)) !== process.cwd());
  if (!editor) {
    console.error(`No editor was found. Looked for: ${candidates.join(', ')}.\n${USAGE}`);
    return 1;
  }
  console.log(`Installing Patchbay with ${editor}`);
  const args = [...options, '--install-extension', join(__dirname, '../patchbay.vsix'), '--force'];
  // On Windows an editor's command is a batch file, which only a shell can run.
  const shell = process.platform === 'win32';
  const quoted = (word: string) => (shell ? `"${word}"` : word);
  return spawnSync(quoted(editor), args.map(quoted), { stdio: 'inherit', shell }).status ?? 1;
}

process.exitCode = install(process.argv.slice(2));
