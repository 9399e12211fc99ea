import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { DisposableStore } from '../../common/disposable-store.ts';
import { throttle } from '../../common/throttle.ts';
import { isApplied } from '../../model/changes.ts';
import type { Store } from '../../model/store.ts';
import { editorUri } from '../workspace/folders.ts';
import { Diffs } from './diffs.ts';
import { Proposals } from './proposals.ts';
import { SCHEMES } from './schemes.ts';
import { Snapshots } from './snapshots.ts';
import type { TypingBases } from './typing-bases.ts';
import { Undoer } from './undoer.ts';
import { UnsavedTyping } from './unsaved.ts';

/** Joins the engine's journal of edits to the editor. */
export class Reviewer extends DisposableStore {
  readonly diffs: Diffs;
  readonly proposals: Proposals;
  readonly undoer: Undoer;
  readonly unsaved: UnsavedTyping;
  readonly #snapshots = this.own(new Snapshots());

  constructor(engine: EngineClient, typingBases: TypingBases, redraw: vscode.EventEmitter<vscode.Uri>) {
    super();
    const { store } = engine;
    this.diffs = this.own(new Diffs(engine, redraw));
    this.proposals = this.own(new Proposals(store, this.#snapshots));
    this.undoer = new Undoer(engine, this.#snapshots);
    this.unsaved = this.own(new UnsavedTyping(engine, typingBases));

    const listFiles = this.own(throttle(500, () => listChangedFiles(store)));
    this.own(store.onSummary(listFiles.schedule));
    listFiles.schedule();
  }

  textOf(uri: vscode.Uri): Thenable<string> {
    return uri.scheme === SCHEMES.review ? this.diffs.textOf(uri) : this.#snapshots.textOf(uri);
  }
}

/** For the editor's context menu, which offers to undo a hunk in these files only. */
function listChangedFiles(store: Store): void {
  const paths = store.summaries
    .values()
    .flatMap(({ files }) => files.filter(isApplied).map(({ path }) => path));
  const spelled = [...new Set(paths)].map((path) => editorUri(path).fsPath);
  void vscode.commands.executeCommand('setContext', 'patchbay.changedFiles', spelled);
}
