import * as vscode from 'vscode';
import { folderName } from '../../core/folder.ts';
import { excerpt, revealHidden } from '../../core/text.ts';
import { linesOf, promptWithText } from '../../tasks/prompt.ts';
import { accessIn, chooseFolder, requireTrust } from '../folders.ts';
import { showProblem } from '../notifications.ts';
import type { Patchbay } from '../patchbay.ts';
import { captureSelection, type Selected, saveForAgent } from './selection.ts';

const UNSENT_KEY = 'unsent-instruction.v1';

const ACCESS_HINTS = {
  read: 'It can only read.',
  ask: 'It asks before edits, commands and the web.',
  edit: 'It may edit this folder, and asks before commands and the web.',
  opencode: 'It may do whatever your OpenCode configuration allows.',
};

export async function delegate(patchbay: Patchbay): Promise<void> {
  requireTrust();
  const selected = captureSelection();
  const folder = await chooseFolder(selected.document.uri);
  if (folder) await askAndStart(patchbay, selected, folder, patchbay.context.workspaceState.get(UNSENT_KEY));
}

async function askAndStart(
  patchbay: Patchbay,
  selected: Selected,
  folder: string,
  unsent = '',
): Promise<void> {
  const memory = patchbay.context.workspaceState;
  patchbay.sources.prewarm(folder);
  const selection = selected.describe(folder);
  const instruction = await vscode.window.showInputBox({
    title: revealHidden(`Delegate ${linesOf(selection)} of ${folderName(selected.document.fileName)}`),
    placeHolder: 'What should OpenCode do with it?',
    prompt: ACCESS_HINTS[accessIn(folder)],
    value: unsent,
    ignoreFocusOut: true,
  });
  if (!instruction?.trim()) return;
  void memory.update(UNSENT_KEY, instruction);
  try {
    await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: 'Delegating' }, () =>
      start(patchbay, selected, folder, instruction),
    );
    await memory.update(UNSENT_KEY, undefined);
  } catch (error) {
    const run = () => askAndStart(patchbay, selected, folder, instruction);
    showProblem(patchbay.log, error, { title: 'Try Again', run });
  }
}

async function start(
  patchbay: Patchbay,
  selected: Selected,
  folder: string,
  instruction: string,
): Promise<void> {
  const access = accessIn(folder);
  if (access !== 'read') await saveForAgent(selected.document);
  const opencode = await patchbay.sources.opencode();
  const task = await opencode.create({ folder, access, kind: 'task', title: excerpt(instruction, 80) });
  patchbay.outcomes.expect(task.id);
  await opencode.send(task, promptWithText(instruction, selected.describe(folder)));
}
