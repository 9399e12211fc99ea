import * as vscode from 'vscode';
import type { TextReader } from '../../compose/files.ts';
import { realPath } from '../../platform/real-path.ts';
import { editorUri } from './folders.ts';

const documentAt = (path: string) =>
  vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === 'file' && realPath(uri.fsPath) === path);

/** Reads a file with the encoding of its open editor, or else the one that the settings give it. */
export const textReader: TextReader = {
  unsavedText(path) {
    const document = documentAt(path);
    return document?.isDirty ? document.getText() : undefined;
  },
  async decode(bytes, path) {
    const encoding = documentAt(path)?.encoding;
    const decoding = encoding
      ? vscode.workspace.decode(bytes, { encoding })
      : vscode.workspace.decode(bytes, { uri: editorUri(path) });
    // The editor refuses only what is binary.
    return decoding.then(undefined, () => undefined);
  },
};
