import * as vscode from 'vscode';
import type { Content } from '../../changes/bytes.ts';
import { DisposableStore } from '../../common/disposable-store.ts';
import { t } from '../../common/l10n.ts';
import { editorUri } from '../workspace/folders.ts';
import { decode } from './buffers.ts';

/** Contents that diffs show and that exist nowhere else. Each is held until its document closes. */
export class Snapshots extends DisposableStore {
  readonly #held = new Map<string, Content>();

  constructor() {
    super();
    this.own(vscode.workspace.onDidCloseTextDocument(({ uri }) => this.#held.delete(uri.query)));
  }

  /** The address has the file's own path, which gives the document its name and its language. */
  hold(scheme: string, path: string, content: Content): vscode.Uri {
    const query = crypto.randomUUID();
    this.#held.set(query, content);
    return editorUri(path).with({ scheme, query });
  }

  textOf(uri: vscode.Uri): Promise<string> {
    const content = this.#held.get(uri.query);
    return content === undefined ? Promise.reject(new Error(t`This diff is over.`)) : decode(content, uri);
  }
}
