import type * as vscode from 'vscode';
import type { Drafts } from '../compose/drafts.ts';
import type { Outbox } from '../compose/outbox.ts';
import type { Store } from '../model/store.ts';
import type { Review } from './changes/index.ts';
import type { Panels } from './panel/panels.ts';
import type { Responder } from './requests/responder.ts';
import type { CompletionNotifier } from './sessions/completion-notifier.ts';
import type { SessionTree } from './sessions/tree.ts';
import type { Sources } from './sources.ts';
import type { Target } from './target.ts';
import type { ReadOnlyDocuments } from './ui/read-only-documents.ts';
import type { LastEditor } from './workspace/last-editor.ts';

/** The long-lived parts, as commands see them. */
export interface Patchbay {
  readonly context: vscode.ExtensionContext;
  readonly log: vscode.LogOutputChannel;
  readonly store: Store;
  readonly sources: Sources;
  readonly responder: Responder;
  readonly drafts: Drafts;
  readonly outbox: Outbox;
  readonly lastEditor: LastEditor;
  readonly documents: ReadOnlyDocuments;
  readonly panels: Panels;
  readonly completions: CompletionNotifier;
  readonly tree: SessionTree;
  readonly review: Review;
}

/** The Explorer passes all that is selected as a second argument. */
export type Command<On = Target> = (patchbay: Patchbay, target: On, more?: unknown) => unknown;
