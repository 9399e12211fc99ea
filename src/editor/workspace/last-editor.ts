import * as vscode from 'vscode';
import { DisposableStore } from '../../common/disposable-store.ts';
import { Emitter } from '../../common/emitter.ts';

/** Documents that hold the user's own code. */
export const CODE_SCHEMES = ['file', 'untitled', 'vscode-notebook-cell'];

const isCode = ({ document }: vscode.TextEditor) => CODE_SCHEMES.includes(document.uri.scheme);

/** The editor that the user was last in. The editor's own "active" one is gone once a turn view has the focus. */
export class LastEditor extends DisposableStore {
  #last?: vscode.TextEditor;
  readonly #changed = new Emitter<{ isUsersMove: boolean }>();
  /** Another editor, or another selection in it. */
  readonly onChange = this.#changed.on;

  constructor() {
    super();
    const note = (isUsersMove: boolean) => {
      const editor = vscode.window.activeTextEditor;
      if (editor && isCode(editor)) this.#last = editor;
      this.#changed.emit({ isUsersMove });
    };
    note(false);
    this.own(vscode.window.onDidChangeActiveTextEditor(() => note(false)));
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => note(false)));
    this.own(
      vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) =>
        note(kind !== undefined && textEditor === this.editor),
      ),
    );
  }

  /** The editors of code that are in sight. Each side of a diff has no column. */
  get inSight(): vscode.TextEditor[] {
    return vscode.window.visibleTextEditors.filter((editor) => isCode(editor) && editor.viewColumn);
  }

  /**
   * Only one in sight: nothing is taken from or put into code that the user cannot see. After a reload none was
   * last, and a tab that comes back is a new editor, so its document or its being the only one counts too.
   */
  get editor(): vscode.TextEditor | undefined {
    const visible = vscode.window.visibleTextEditors;
    const { inSight } = this;
    return (
      visible.find((editor) => editor === this.#last) ??
      inSight.find(({ document }) => document === this.#last?.document) ??
      (inSight.length === 1 ? inSight[0] : undefined)
    );
  }
}
