import * as vscode from 'vscode';
import { DisposableStore } from '../../common/disposable-store.ts';
import type { Request } from '../../model/request.ts';
import type { Reviewer, ReviewParts } from './reviewer.ts';
import { SCHEMES } from './schemes.ts';

/** Review and undo. All but this loads with the first session, or with a diff that the editor restores. */
export class Review extends DisposableStore {
  readonly #changed = this.own(new vscode.EventEmitter<vscode.Uri>());
  #reviewer?: Promise<Reviewer>;

  constructor(private readonly parts: ReviewParts) {
    super();
    const firstSession = this.own(
      parts.store.onSession(() => {
        firstSession.dispose();
        void this.reviewer();
      }),
    );
    for (const scheme of Object.values(SCHEMES)) {
      const provideTextDocumentContent = async (uri: vscode.Uri) => (await this.reviewer()).textOf(uri);
      const onDidChange = this.#changed.event;
      this.own(
        vscode.workspace.registerTextDocumentContentProvider(scheme, {
          provideTextDocumentContent,
          onDidChange,
        }),
      );
    }
  }

  reviewer(): Promise<Reviewer> {
    this.#reviewer ??= import('./reviewer.ts').then(({ Reviewer }) =>
      this.own(new Reviewer(this.parts, this.#changed)),
    );
    return this.#reviewer;
  }

  /** Resolves to false for a request that is not an edit, or whose edit cannot be recovered. */
  async showProposal(request: Request): Promise<boolean> {
    return (await this.reviewer()).proposals.show(request);
  }
}
