import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { requireLocal } from '../../common/paths.ts';
import type { Transcript } from '../../model/transcript.ts';
import type { ReadOnlyDocuments } from '../ui/read-only-documents.ts';
import { editorUri } from '../workspace/folders.ts';
import { asPrinted } from './printout.ts';

export async function openFile(folder: string, path: string, line = 1): Promise<void> {
  const file = requireLocal(folder, resolve(folder, path));
  if (!existsSync(file)) throw new UserError(t`There is no file at ${file}.`);
  const start = new vscode.Position(Math.max(line, 1) - 1, 0);
  const options = { selection: new vscode.Range(start, start), viewColumn: vscode.ViewColumn.One };
  await vscode.commands.executeCommand('vscode.open', editorUri(file), options);
}

export async function openWhole(
  documents: ReadOnlyDocuments,
  transcript: Transcript,
  turnId: string,
  partId?: string,
): Promise<void> {
  const turn = transcript.turns.find(({ id }) => id === turnId);
  const part = turn?.parts.filter(({ id }) => id === partId).map(asPrinted)[0];
  if (part?.kind === 'tool') await documents.show(`${t`Tool call`}.txt`, `${part.input}\n\n${part.output}`);
  else if (turn?.prompt) await documents.show(`${t`Prompt`}.md`, turn.prompt);
}
