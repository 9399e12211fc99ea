import * as vscode from 'vscode';
import { DisposableStore } from '../../common/disposable-store.ts';

const SCHEME = 'patchbay';

/** Shows text in read-only editors, which close without asking to be saved. */
export class ReadOnlyDocuments extends DisposableStore {
  readonly #texts = new Map<string, string>();

  constructor() {
    super();
    const provideTextDocumentContent = (uri: vscode.Uri) => this.#texts.get(uri.query) ?? '';
    this.own(vscode.workspace.registerTextDocumentContentProvider(SCHEME, { provideTextDocumentContent }));
    this.own(
      vscode.workspace.onDidCloseTextDocument(
        ({ uri }) => uri.scheme === SCHEME && this.#texts.delete(uri.query),
      ),
    );
  }

  async show(name: string, text: string): Promise<void> {
    const query = crypto.randomUUID();
    this.#texts.set(query, text);
    await vscode.window.showTextDocument(vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query }));
  }
}
