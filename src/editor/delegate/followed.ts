import * as vscode from 'vscode';
import { DisposableStore } from '../../common/disposable-store.ts';
import { Emitter } from '../../common/emitter.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { type CodeSelection, checkSelection } from '../../compose/prompt.ts';
import { type Anchor, anchorAt, movedAnchor, rangesOf } from './anchors.ts';
import { captureRange } from './selection.ts';

/**
 * Selected code, followed through edits while the user writes what to do with it.
 * Once disposed it still catches up when asked, by comparing texts.
 */
export class FollowedCode extends DisposableStore {
  #anchor: Anchor;
  readonly #moved = new Emitter();
  readonly onMove = this.#moved.on;

  constructor(
    private document: vscode.TextDocument,
    ranges: readonly vscode.Range[],
  ) {
    super();
    checkSelection(ranges.map((range) => document.getText(range)).join(''));
    this.#anchor = anchorAt(document, ranges);
    this.own(
      vscode.workspace.onDidChangeTextDocument(({ document: changed, contentChanges }) => {
        if (changed !== this.document) return;
        this.#anchor = movedAnchor(this.#anchor, changed.getText(), contentChanges);
        this.#moved.emit();
      }),
    );
  }

  get anchor(): Anchor {
    this.#anchor = movedAnchor(this.#anchor, this.document.getText());
    return this.#anchor;
  }

  /** Undefined for one that an edit removed or ran across. */
  get ranges(): (vscode.Range | undefined)[] {
    return rangesOf(this.anchor, this.document);
  }

  /** The code as it is now, and where. */
  async describe(folder: string): Promise<CodeSelection[]> {
    const { isClosed, uri } = this.document;
    if (isClosed && uri.scheme === 'file') this.document = await vscode.workspace.openTextDocument(uri);
    return this.ranges.map((range) => {
      if (!range)
        throw new UserError(t`The selected code is no longer there, so nothing was sent. Select it again.`);
      return captureRange(this.document, range).describe(folder);
    });
  }
}
