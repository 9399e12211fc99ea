import * as vscode from 'vscode';
import { type Bytes, type Content, toBuffer, toBytes } from '../../changes/bytes.ts';
import { hunksBetween } from '../../changes/hunks.ts';
import type { Buffers } from '../../changes/write-files.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { fileDocuments, unsavedDocument } from '../workspace/documents.ts';
import { editorUri } from '../workspace/folders.ts';
import type { TypingBases } from './typing-bases.ts';

/** Reads bytes as the editor reads that file, in the encoding that the user chose if it is open. */
export async function decode(content: Content, uri: vscode.Uri): Promise<string> {
  const encoding = fileDocuments().find((document) => document.uri.path === uri.path)?.encoding;
  const data = toBuffer(content ?? '');
  const text = encoding
    ? vscode.workspace.decode(data, { encoding })
    : vscode.workspace.decode(data, { uri: uri.with({ scheme: 'file', query: '' }) });
  return text.then(undefined, () => t`Binary, ${data.length} bytes`);
}

const encode = async (text: string, { encoding }: vscode.TextDocument): Promise<Bytes> =>
  toBytes(await vscode.workspace.encode(text, { encoding }));

/** Edits only the lines that differ, so that cursors and folds stay. The editor's own Undo takes it back. */
export function setText(document: vscode.TextDocument, text: string): Thenable<boolean> {
  const split = (whole: string) => whole.split(/(?<=\n)/);
  const edit = new vscode.WorkspaceEdit();
  for (const { start, end, lines } of hunksBetween(split(document.getText()), split(text)))
    edit.replace(document.uri, document.validateRange(new vscode.Range(start, 0, end, 0)), lines.join(''));
  return vscode.workspace.applyEdit(edit);
}

/** The user's settings decide it, or their choice for a file that is open. */
export const encodingOf = async (path: string): Promise<string | undefined> =>
  vscode.workspace.openTextDocument(editorUri(path)).then(
    ({ encoding }) => encoding,
    () => undefined,
  );

export const buffersWith = (bases: TypingBases): Buffers => ({
  async read(path) {
    const document = unsavedDocument(path);
    return document && encode(document.getText(), document);
  },
  async outdatedBase(path) {
    const document = unsavedDocument(path);
    const base = document && (await bases.outdated(document));
    return document && base?.isExact ? encode(base.text, document) : undefined;
  },
  async write(path, from, to) {
    const document = unsavedDocument(path);
    if (!document) throw new UserError(t`it was saved or closed just now.`);
    const { version } = document;
    const text = await decode(to, document.uri);
    if ((await encode(text, document)) !== to)
      throw new UserError(t`its old bytes do not fit the open editor’s encoding. Save it, then try again.`);
    const isAsPlanned = (await encode(document.getText(), document)) === from && document.version === version;
    if (!isAsPlanned || !(await setText(document, text))) throw new UserError(t`it changed just now.`);
  },
});
