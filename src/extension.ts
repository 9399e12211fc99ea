// First, because the constants of other modules are translated as they load.
import './editor/language.ts';
import * as vscode from 'vscode';
import { Drafts } from './compose/drafts.ts';
import { Review } from './editor/changes/index.ts';
import { TypingBases } from './editor/changes/typing-bases.ts';
import { Commands } from './editor/commands.ts';
import { DelegatedSelections } from './editor/delegate/delegated-selections.ts';
import { registerDelegation } from './editor/delegate/index.ts';
import { WindowEngine } from './editor/engine/window-engine.ts';
import { Panels } from './editor/panel/panels.ts';
import { registerRequests } from './editor/requests/index.ts';
import { registerSessions } from './editor/sessions/index.ts';
import { Messenger } from './editor/sessions/messenger.ts';
import { NewSessions } from './editor/sessions/new-sessions.ts';
import { registerSetup } from './editor/setup/index.ts';
import type { Api } from './editor/tasks/api.ts';
import { createApi } from './editor/tasks/api.ts';
import { registerTasks } from './editor/tasks/index.ts';
import { ReadOnlyDocuments } from './editor/ui/read-only-documents.ts';
import { LastEditor } from './editor/workspace/last-editor.ts';

export function activate(context: vscode.ExtensionContext): Api {
  const log = vscode.window.createOutputChannel('Patchbay', { log: true });
  const commands = new Commands(log);
  const typingBases = new TypingBases(context.workspaceState);
  const engine = new WindowEngine(context, log, typingBases);
  const drafts = new Drafts(context.workspaceState, engine.store);
  const documents = new ReadOnlyDocuments();
  const lastEditor = new LastEditor();
  const newSessions = new NewSessions(engine);
  const messenger = new Messenger({ engine, drafts, newSessions, log }, (id): boolean =>
    panels.isVisible(id),
  );
  const selections = new DelegatedSelections(context, engine.store, log);
  const panels = new Panels({
    context,
    log,
    engine,
    drafts,
    documents,
    lastEditor,
    newSessions,
    messenger,
    selections,
  });
  const review = new Review({ commands, engine, typingBases });
  const api = createApi(engine);

  context.subscriptions.push(
    ...[log, commands, typingBases, engine, drafts, documents, lastEditor, selections, panels, review],
    registerSessions({ commands, context, log, engine, panels, newSessions, messenger }),
    registerRequests({ commands, engine, drafts, panels, review }),
    registerDelegation({ commands, context, log, engine, drafts, messenger, selections, typingBases }),
    registerTasks({ commands, engine, selections, api }),
  );
  registerSetup({ commands, context, log, engine, documents });
  return api;
}
