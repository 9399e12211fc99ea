import './editor/language.ts';
import * as vscode from 'vscode';
import { Drafts } from './compose/drafts.ts';
import { Outbox } from './compose/outbox.ts';
import { Review } from './editor/changes/index.ts';
import { TypingBases } from './editor/changes/typing-bases.ts';
import { registerLightbulb } from './editor/delegate/lightbulb.ts';
import { Panels } from './editor/panel/panels.ts';
import { registerCommands } from './editor/register-commands.ts';
import { RequestNotifier } from './editor/requests/notifier.ts';
import { Responder } from './editor/requests/responder.ts';
import { CompletionNotifier } from './editor/sessions/completion-notifier.ts';
import { StatusIndicators } from './editor/sessions/status-indicators.ts';
import { SessionTree } from './editor/sessions/tree.ts';
import { Sources } from './editor/sources.ts';
import { type Api, createApi, registerTool } from './editor/tasks/api.ts';
import { showError } from './editor/ui/notifications.ts';
import { ReadOnlyDocuments } from './editor/ui/read-only-documents.ts';
import { Windows } from './editor/windows.ts';
import { LastEditor } from './editor/workspace/last-editor.ts';
import { Store } from './model/store.ts';

let closeSources: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): Api {
  const log = vscode.window.createOutputChannel('Patchbay', { log: true });
  const report = (error: unknown) => showError(log, error);
  const storage = context.globalStorageUri.fsPath;
  const store = new Store();
  const sources = new Sources({ store, log, storage, env: process.env, report }, context);
  const windows = new Windows(storage);
  const drafts = new Drafts(context.workspaceState, store);
  const documents = new ReadOnlyDocuments();
  const lastEditor = new LastEditor();
  const responder = new Responder(store, sources);
  const outbox = new Outbox(store, sources, drafts);
  const parts = { context, log, store, sources, drafts, documents, lastEditor, responder, outbox };
  const panels = new Panels(parts);
  const completions = new CompletionNotifier(store, panels, windows);
  const typingBases = new TypingBases(context.workspaceState);
  const review = new Review({ store, sources, log, storage, report, typingBases });
  const tree = new SessionTree(store, sources);
  const api = createApi(sources);

  context.subscriptions.push(
    ...[log, sources, windows, drafts, documents, lastEditor, panels, completions, tree, typingBases, review],
    new StatusIndicators(store, tree.view),
    new RequestNotifier(store, windows),
    registerLightbulb(),
    registerTool(api),
    ...registerCommands({ ...parts, panels, completions, tree, review }),
  );
  closeSources = () => sources.close();
  // Loading the sources can wait until the editor has the extension's commands and views.
  setImmediate(() =>
    sources
      .watch()
      .then(() => windows.announce())
      .catch(report),
  );
  return api;
}

export const deactivate = (): Promise<void> | undefined => closeSources?.();
