import * as vscode from 'vscode';
import { Emitter } from '../core/emitter.ts';
import { Owner } from '../core/owner.ts';

/** The editor that the user was last in. The editor's own "active" one is gone once a turn view has the focus. */
export class LastEditor extends Owner {
  #last = vscode.window.activeTextEditor;
  readonly #changed = new Emitter();
  /** Another editor, or another selection in it. */
  readonly onChange = this.#changed.on;

  constructor() {
    super();
    const note = (editor?: vscode.TextEditor) => {
      if (editor && ['file', 'untitled'].includes(editor.document.uri.scheme)) this.#last = editor;
      this.#changed.emit();
    };
    this.own(vscode.window.onDidChangeActiveTextEditor(note));
    this.own(vscode.window.onDidChangeTextEditorSelection(() => note()));
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => note()));
  }

  /** Only while it is in sight: nothing is taken from or put into code that the user cannot see. */
  get editor(): vscode.TextEditor | undefined {
    return vscode.window.visibleTextEditors.find((editor) => editor === this.#last);
  }
}
