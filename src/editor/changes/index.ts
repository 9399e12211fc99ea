import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { DisposableStore } from '../../common/disposable-store.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Request } from '../../model/request.ts';
import type { Commands } from '../commands.ts';
import type { Reviewer } from './reviewer.ts';
import { SCHEMES } from './schemes.ts';
import type { TypingBases } from './typing-bases.ts';

interface ReviewParts {
  readonly commands: Commands;
  readonly engine: EngineClient;
  readonly typingBases: TypingBases;
}

/** Review and undo. All but this loads with the first session, or with a diff that the editor restores. */
export class Review extends DisposableStore {
  readonly #changed = this.own(new vscode.EventEmitter<vscode.Uri>());
  #reviewer?: Promise<Reviewer>;

  constructor(private readonly parts: ReviewParts) {
    super();
    parts.commands.register(
      ['reviewChanges', 'undoChanges', 'redoChanges', 'undoChangeAtCursor', 'mergeUnsaved'],
      async () => (await import('./commands.ts')).changeCommands(parts.engine, await this.reviewer()),
    );
    const firstSession = this.own(
      parts.engine.store.onSession(() => {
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
      this.own(new Reviewer(this.parts.engine, this.parts.typingBases, this.#changed)),
    );
    return this.#reviewer;
  }

  /** The request whose proposed edit is at this address, or else in front of the user. */
  async proposalAt(address: unknown): Promise<string> {
    const requestId = (await this.reviewer()).proposals.requestIdAt(address);
    if (requestId) return requestId;
    throw new UserError(t`No proposed edit is in front of you.`);
  }

  /** Resolves to false for a request that is not an edit, or whose edit cannot be recovered. */
  async showProposal(request: Request): Promise<boolean> {
    return (await this.reviewer()).proposals.show(request);
  }
}
