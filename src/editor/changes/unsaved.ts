import { basename } from 'node:path';
import * as vscode from 'vscode';
import { mergeTyping } from '../../changes/merge.ts';
import type { EngineClient } from '../../client/engine-client.ts';
import { DisposableStore } from '../../common/disposable-store.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { commandButton, notify } from '../ui/notifications.ts';
import { fileDocuments, pathOf, unsavedDocument } from '../workspace/documents.ts';
import { setText } from './buffers.ts';
import type { TypingBases } from './typing-bases.ts';

/** Agents change what is on disk. Unsaved typing in the same file then lacks their work, and saving drops it. */
export class UnsavedTyping extends DisposableStore {
  /** The base for which each buffer has an offer that is still open, or the disk's text once it is dismissed. */
  readonly #offered = new WeakMap<vscode.TextDocument, string>();

  constructor(
    engine: EngineClient,
    private readonly bases: TypingBases,
  ) {
    super();
    const offer = (document: vscode.TextDocument) =>
      document.isDirty && document.uri.scheme === 'file' && void this.#offer(document);
    const offerAll = () => fileDocuments().forEach(offer);
    this.own(engine.onEvent(({ type }) => type === 'worked' && offerAll()));
    // The editor brings unsaved buffers back some time after a window opens.
    this.own(vscode.workspace.onDidOpenTextDocument(offer));
    this.own(
      vscode.workspace.onDidChangeTextDocument(
        ({ document, contentChanges }) => contentChanges.length === 0 && offer(document),
      ),
    );
    offerAll();
  }

  /** Leaves the buffer unsaved, with both sides in it, and in step with the disk so that it can be saved. */
  async merge(path?: string): Promise<void> {
    const active = vscode.window.activeTextEditor?.document;
    const candidates = path ? [unsavedDocument(path)] : [active, ...fileDocuments()];
    for (const document of candidates) {
      const base = document?.isDirty && (await this.bases.outdated(document));
      if (!document || !base) continue;
      await vscode.window.showTextDocument(document);
      return base.isExact
        ? this.bases.whileMerging(document, () => mergeWithDisk(document, base.text))
        : compareWithDisk(document);
    }
    void notify('info', t`No unsaved typing is waiting to be merged with an agent’s edit.`);
  }

  async #offer(document: vscode.TextDocument): Promise<void> {
    const base = await this.bases.outdated(document);
    if (!base || [base.text, base.onDisk].includes(this.#offered.get(document) ?? '\0')) return;
    this.#offered.set(document, base.text);
    const path = pathOf(document);
    await notify(
      'warning',
      t`${basename(path)} changed on disk while you have unsaved typing in it. Merge before you save, to keep both.`,
      commandButton(t`Merge`, 'patchbay.mergeUnsaved', { path }),
    );
    if (this.#offered.get(document) === base.text) this.#offered.set(document, base.onDisk);
  }
}

async function mergeWithDisk(document: vscode.TextDocument, base: string): Promise<void> {
  if (vscode.window.activeTextEditor?.document !== document)
    throw new UserError(t`The editor changed during the merge, so nothing was merged. Try again.`);
  const typed = document.getText();
  // Reverting is the one way to tell the editor that the disk's version has been seen.
  await vscode.commands.executeCommand('workbench.action.files.revert');
  const { text, hasConflict } = mergeTyping(base, typed, document.getText());
  const name = basename(document.fileName);
  if (!(await setText(document, text))) {
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: text }));
    throw new UserError(
      t`${name} changed during the merge. Your typing and the agent’s edit are in this new tab.`,
    );
  }
  if (hasConflict) void notify('warning', t`Resolve the marked conflicts in ${name}.`);
}

async function compareWithDisk({ uri, fileName }: vscode.TextDocument): Promise<void> {
  await vscode.commands.executeCommand('workbench.files.action.compareWithSaved', uri);
  void notify(
    'warning',
    t`Patchbay did not see what your typing in ${basename(fileName)} began from, so it merged nothing. Take what you need from the saved file on the left.`,
  );
}
