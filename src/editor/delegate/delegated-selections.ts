import type * as vscode from 'vscode';
import { DisposableStore } from '../../common/disposable-store.ts';
import { messageOf } from '../../common/errors.ts';
import type { Log } from '../../common/log.ts';
import { isTask } from '../../model/session.ts';
import type { Store } from '../../model/store.ts';
import type { Anchors } from './anchors.ts';

/** Where the selections of this window's tasks are. The code for it loads with the first task. */
export class DelegatedSelections extends DisposableStore {
  #anchors?: Promise<Anchors>;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly store: Store,
    private readonly log: Log,
  ) {
    super();
    const firstTask = this.own(
      store.onSession(({ after }) => {
        if (!isTask(after)) return;
        firstTask.dispose();
        this.anchors().catch((error) =>
          log.warn(`Could not mark the tasks’ selections: ${messageOf(error)}`),
        );
      }),
    );
  }

  anchors(): Promise<Anchors> {
    this.#anchors ??= import('./task-decorations.ts').then(({ TaskDecorations }) => {
      const folder = (this.context.storageUri ?? this.context.globalStorageUri).fsPath;
      return this.own(new TaskDecorations(this.store, folder, this.log)).anchors;
    });
    return this.#anchors;
  }
}
