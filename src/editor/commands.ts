import * as vscode from 'vscode';
import { DisposableStore } from '../common/disposable-store.ts';
import { Emitter } from '../common/emitter.ts';
import type { Log } from '../common/log.ts';
import { showError } from './ui/notifications.ts';

/** What a command acts on. Rows, notification buttons and the turn view all pass one. */
export interface Target {
  readonly folder?: string;
  readonly sessionId?: string;
  readonly turnId?: string;
  readonly requestId?: string;
  /** The row that was clicked was being redrawn, so the editor cannot say which it was. */
  readonly isLost?: boolean;
}

/** The Explorer passes all that is selected as a second argument. */
export type Command<On = Target> = (target: On, more?: unknown) => unknown;

/** Where each feature registers its commands. A failure of any of them is shown to the user. */
export class Commands extends DisposableStore {
  readonly #rowClicked = new Emitter();
  /** A button on a row of the tree was pressed. */
  readonly onRowClick = this.#rowClicked.on;

  constructor(private readonly log: Log) {
    super();
  }

  /** The names are those of the manifest without their prefix. Their code loads when the first of them runs. */
  register<Name extends string>(
    names: readonly Name[],
    load: () => Promise<Record<NoInfer<Name>, Command>>,
  ): void {
    for (const name of names) {
      const run = async (...args: [target?: Target & vscode.TreeItem, more?: unknown]) => {
        if (args[0]?.contextValue) this.#rowClicked.emit();
        try {
          await (await load())[name](args[0] ?? { isLost: args.length > 0 }, args[1]);
        } catch (error) {
          showError(this.log, error);
        }
      };
      this.own(vscode.commands.registerCommand(`patchbay.${name}`, run));
    }
  }
}
