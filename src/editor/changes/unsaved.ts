import { basename } from 'node:path';
import * as vscode from 'vscode';
import { type Content, toBuffer, utf8, withLf } from '../../changes/bytes.ts';
import { readVersion } from '../../changes/disk.ts';
import type { Changes, FreshEdit } from '../../changes/index.ts';
import { merge } from '../../changes/merge.ts';
import { t } from '../../core/l10n.ts';
import { Owner } from '../../core/owner.ts';
import { Problem } from '../../core/problem.ts';
import { commandButton, notify } from '../notifications.ts';
import { decode, pathOf, setText, unsavedDocument } from './buffers.ts';

/** Agents edit what is on disk. Unsaved typing in the same file then lacks their edit, and saving drops it. */
export class UnsavedTyping extends Owner {
  /** What each such buffer and the disk last had in common. */
  readonly #bases = new Map<vscode.TextDocument, Content>();

  constructor(changes: Changes) {
    super();
    this.own(changes.onEdit((edit) => void this.#offer(edit)));
    const forget = (document: vscode.TextDocument) =>
      (document.isClosed || !document.isDirty) && this.#bases.delete(document);
    this.own(vscode.workspace.onDidChangeTextDocument(({ document }) => forget(document)));
    this.own(vscode.workspace.onDidCloseTextDocument(forget));
  }

  /** Leaves the buffer unsaved, with both sides in it, and in step with the disk so that it can be saved. */
  async merge(path?: string): Promise<void> {
    const active = vscode.window.activeTextEditor?.document;
    const waiting = [...this.#bases.keys()];
    const document = path ? unsavedDocument(path) : (waiting.find((each) => each === active) ?? waiting[0]);
    const base = document && this.#bases.get(document);
    if (!document || base === undefined)
      return void notify('info', t`No unsaved typing is waiting to be merged with an agent’s edit.`);

    await vscode.window.showTextDocument(document);
    const { text, hasConflict, version } = await merged(document, base);
    // Reverting is the one way to tell the editor that the disk's version has been seen.
    if (vscode.window.activeTextEditor?.document !== document || document.version !== version)
      throw new Problem(t`The editor changed during the merge, so nothing was merged. Try again.`);
    await vscode.commands.executeCommand('workbench.action.files.revert');
    const name = basename(document.fileName);
    if (!(await setText(document, text))) {
      await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: text }));
      throw new Problem(
        t`${name} changed during the merge. Your typing and the agent’s edit are in this new tab.`,
      );
    }
    if (hasConflict) void notify('warning', t`Resolve the marked conflicts in ${name}.`);
  }

  async #offer({ path, before }: FreshEdit): Promise<void> {
    const document = unsavedDocument(path);
    if (!document || this.#bases.has(document)) return;
    const base = await before();
    if (this.#bases.has(document) || !document.isDirty) return;
    this.#bases.set(document, base);
    // The typing may have begun after the editor took the edit in.
    if ((await merged(document, base)).isAsTyped) return void this.#bases.delete(document);
    await notify(
      'warning',
      t`An agent edited ${basename(path)} while you have unsaved typing in it. Merge before you save, to keep both.`,
      commandButton(t`Merge`, 'patchbay.mergeUnsaved', { path }),
    );
  }
}

/** Merges text, not bytes: the editor has its own encoding and line ending for the buffer. */
async function merged(document: vscode.TextDocument, base: Content) {
  const plain = (text: string) => withLf(utf8(text));
  const onDisk = readVersion(pathOf(document)).content;
  const [common, agents] = [
    plain(await decode(base, document.uri)),
    plain(await decode(onDisk, document.uri)),
  ];
  const typed = plain(document.getText());
  // The editor keeps the text of a file that was deleted, and saving brings it back.
  const { content, hasConflict } = merge(common, typed, onDisk === null ? common : agents, t`Agent`);
  const lineEnding = document.eol === vscode.EndOfLine.CRLF ? '\r\n' : '\n';
  const text = toBuffer(content ?? '')
    .toString()
    .replaceAll('\n', lineEnding);
  return { text, hasConflict, isAsTyped: content === typed, version: document.version };
}
