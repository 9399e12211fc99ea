import * as vscode from 'vscode';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { isInside, isSamePath } from '../../common/paths.ts';
import { realPath } from '../../platform/real-path.ts';
import type { TypingBases } from '../changes/typing-bases.ts';

export type FileDocument = vscode.TextDocument | vscode.NotebookDocument;

export const fileDocuments = (): vscode.TextDocument[] =>
  vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === 'file');

export const pathOf = ({ uri }: FileDocument): string => realPath(uri.fsPath);

export const unsavedDocument = (path: string): vscode.TextDocument | undefined =>
  fileDocuments().find((document) => document.isDirty && isSamePath(pathOf(document), path));

/** A buffer that is being merged is clean for a moment, and counts too. */
export const unsavedFiles = (bases: TypingBases): FileDocument[] => [
  ...fileDocuments().filter((document) => document.isDirty || bases.isMerging(document)),
  ...vscode.workspace.notebookDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file'),
];

/** An agent edits the file on disk, so unsaved typing has to be there first. */
export async function saveForAgent(document: FileDocument): Promise<void> {
  if (!document.isDirty || document.uri.scheme !== 'file' || (await document.save())) return;
  throw new UserError(
    t`${vscode.workspace.asRelativePath(document.uri)} could not be saved, so nothing was sent.`,
  );
}

/** Saves what is in these files and folders. Resolves to the files whose typing has to be merged first. */
export async function saveFiles(files: readonly string[], bases: TypingBases): Promise<string[]> {
  const unmerged: string[] = [];
  for (const document of unsavedFiles(bases)) {
    if (!files.some((file) => isInside(file, pathOf(document)))) continue;
    if ('getText' in document && (await bases.needsMerge(document))) unmerged.push(pathOf(document));
    else await saveForAgent(document);
  }
  return unmerged;
}
