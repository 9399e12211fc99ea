import type * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import type { Log } from '../../common/log.ts';
import type { Drafts } from '../../compose/drafts.ts';
import type { DelegatedSelections } from '../delegate/delegated-selections.ts';
import type { Messenger } from '../sessions/messenger.ts';
import type { NewSessions } from '../sessions/new-sessions.ts';
import type { ReadOnlyDocuments } from '../ui/read-only-documents.ts';
import type { LastEditor } from '../workspace/last-editor.ts';

/** What a turn view works with. It reaches the rest of the extension through commands. */
export interface PanelParts {
  readonly context: vscode.ExtensionContext;
  readonly log: Log;
  readonly engine: EngineClient;
  readonly drafts: Drafts;
  readonly documents: ReadOnlyDocuments;
  readonly lastEditor: LastEditor;
  readonly newSessions: NewSessions;
  readonly messenger: Messenger;
  readonly selections: DelegatedSelections;
}
