import * as vscode from 'vscode';
import { ChangeTracker } from '../../changes/change-tracker.ts';
import { DisposableStore } from '../../common/disposable-store.ts';
import { throttle } from '../../common/throttle.ts';
import { isApplied } from '../../model/changes.ts';
import type { Store } from '../../model/store.ts';
import type { SourceHost } from '../../sources/source.ts';
import type { Sources } from '../sources.ts';
import { editorUri } from '../workspace/folders.ts';
import { buffersWith, encodingOf, fileDocuments, pathOf } from './buffers.ts';
import { Diffs } from './diffs.ts';
import { Proposals } from './proposals.ts';
import { SCHEMES } from './schemes.ts';
import { Snapshots } from './snapshots.ts';
import type { TypingBases } from './typing-bases.ts';
import { Undoer } from './undoer.ts';
import { UnsavedTyping } from './unsaved.ts';

export interface ReviewParts extends Pick<SourceHost, 'store' | 'log' | 'storage' | 'report'> {
  readonly sources: Sources;
  readonly typingBases: TypingBases;
}

/** Joins the journal of edits to the editor. */
export class Reviewer extends DisposableStore {
  readonly diffs: Diffs;
  readonly proposals: Proposals;
  readonly undoer: Undoer;
  readonly unsaved: UnsavedTyping;
  readonly #snapshots = this.own(new Snapshots());

  constructor({ sources, typingBases, ...host }: ReviewParts, redraw: vscode.EventEmitter<vscode.Uri>) {
    super();
    const { store } = host;
    const changes = this.own(
      new ChangeTracker({
        ...host,
        buffers: buffersWith(typingBases),
        encodingOf,
        isTrusted: () => vscode.workspace.isTrusted,
        tellAgent: async (session, text) => (await sources.of(session)).tellAgent?.(session, text),
        openFiles: () =>
          fileDocuments()
            .map(({ uri }) => uri.fsPath)
            .reverse(),
        loadTurns: async (session, page) => (await sources.of(session)).loadTurns(session, page),
      }),
    );
    this.diffs = this.own(new Diffs(store, changes, redraw));
    this.proposals = this.own(new Proposals(store, this.#snapshots));
    this.undoer = new Undoer(store, changes, this.#snapshots);
    this.unsaved = this.own(new UnsavedTyping(changes, typingBases));

    const listFiles = this.own(throttle(500, () => listChangedFiles(store)));
    this.own(store.changes.onChange(listFiles.schedule));
    this.own(vscode.workspace.onDidSaveTextDocument((document) => changes.noteSave(pathOf(document))));
  }

  textOf(uri: vscode.Uri): Thenable<string> {
    return uri.scheme === SCHEMES.review ? this.diffs.textOf(uri) : this.#snapshots.textOf(uri);
  }
}

/** For the editor's context menu, which offers to undo a hunk in these files only. */
function listChangedFiles(store: Store): void {
  const paths = store.changes.all.flatMap(([, { files }]) => files.filter(isApplied).map(({ path }) => path));
  const spelled = [...new Set(paths)].map((path) => editorUri(path).fsPath);
  void vscode.commands.executeCommand('setContext', 'patchbay.changedFiles', spelled);
}
