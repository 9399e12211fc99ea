import PQueue from 'p-queue';
import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { EngineWatcher } from '../../client/engine-watcher.ts';
import { DisposableStore } from '../../common/disposable-store.ts';
import { messageOf } from '../../common/errors.ts';
import type { Log } from '../../common/log.ts';
import type { EditorDocuments, EditorMethod, ParamsOf } from '../../protocol/engine.ts';
import type { TypingBases } from '../changes/typing-bases.ts';
import { showError } from '../ui/notifications.ts';
import { fileDocuments, pathOf, unsavedFiles } from '../workspace/documents.ts';
import { windowFolders } from '../workspace/folders.ts';
import { editorSettings } from '../workspace/project-settings.ts';
import { settings } from '../workspace/settings.ts';
import { putCommandOnPath } from './terminal-command.ts';

/** Release 0.1 kept the webhook in the editor's secret storage. */
const WEBHOOK_KEY = 'webhook';
const WEBHOOK_MOVED_KEY = 'webhook-moved.v1';
const MOST_OPEN_FILES = 20;

interface LinkParts {
  readonly client: EngineClient;
  readonly context: vscode.ExtensionContext;
  readonly log: Log;
  readonly typingBases: TypingBases;
  readonly home: string;
}

/** Tells the engine of this window's settings and open files, and answers its questions about them. */
export class EngineLink extends DisposableStore {
  readonly #parts: LinkParts;
  readonly #told = { settings: '', documents: '' };
  readonly #settingsChanges = new PQueue({ concurrency: 1 });

  constructor(parts: LinkParts) {
    super();
    this.#parts = parts;
    const { client, context, log, typingBases, home } = parts;
    const { workspace } = vscode;
    const watcher = this.own(
      new EngineWatcher(client, {
        home,
        env: process.env,
        storage: context.globalStorageUri.fsPath,
        hrack: { path: settings.hrackPath, transport: settings.hrackTransport },
        folders: () => (workspace.isTrusted ? windowFolders() : undefined),
        serverUrl: settings.serverUrl,
        report: (error) => showError(log, error),
      }),
    );
    const onSettings = () => {
      client.holdCallsFor(this.#settingsChanges.add(() => this.#tellSettings()));
      watcher.lookAgain();
    };
    const onDocuments = () => this.#tellDocuments();
    for (const listener of [
      workspace.onDidChangeConfiguration(
        (change) =>
          ['patchbay', 'files.encoding'].some((section) => change.affectsConfiguration(section)) &&
          onSettings(),
      ),
      workspace.onDidChangeWorkspaceFolders(onSettings),
      workspace.onDidGrantWorkspaceTrust(onSettings),
      // A change with no edits is a buffer that has turned dirty or clean.
      workspace.onDidChangeTextDocument(({ contentChanges }) => contentChanges.length === 0 && onDocuments()),
      workspace.onDidOpenTextDocument(onDocuments),
      workspace.onDidCloseTextDocument(onDocuments),
      workspace.onDidChangeNotebookDocument(onDocuments),
      workspace.onDidSaveNotebookDocument(onDocuments),
      workspace.onDidCloseNotebookDocument(onDocuments),
      workspace.onDidSaveTextDocument((document) => {
        onDocuments();
        if (document.uri.scheme === 'file') void client.tell('editor.saved', { path: pathOf(document) });
      }),
      typingBases.onMerged(() => this.#tellDocuments({ isNews: true })),
      client.onConnect(() => {
        onSettings();
        onDocuments();
        this.#moveWebhook().catch((error) =>
          log.warn(`Could not hand the webhook over: ${messageOf(error)}`),
        );
      }),
    ])
      this.own(listener);
    putCommandOnPath(context).catch((error) =>
      log.warn(`Terminals will lack “patchbay”: ${messageOf(error)}`),
    );
  }

  async describe(): Promise<ParamsOf<'join'>['editor']> {
    const { context } = this.#parts;
    const described = { settings: await editorSettings(context.secrets), documents: this.#documents() };
    this.#told.settings = JSON.stringify(described.settings);
    this.#told.documents = JSON.stringify(described.documents);
    return { ...described, storage: context.globalStorageUri.fsPath };
  }

  async answer(method: EditorMethod, params: never): Promise<unknown> {
    const { answersWith } = await import('./answers.ts');
    return answersWith(this.#parts.typingBases)[method](params);
  }

  async #tellSettings(): Promise<void> {
    const { client, context } = this.#parts;
    if (!client.isConnected) return;
    const now = await editorSettings(context.secrets);
    if (JSON.stringify(now) === this.#told.settings) return;
    this.#told.settings = JSON.stringify(now);
    await client.tell('editor.settings', now);
  }

  #tellDocuments({ isNews = false } = {}): void {
    const { client } = this.#parts;
    if (!client.isConnected) return;
    const now = this.#documents();
    if (!isNews && JSON.stringify(now) === this.#told.documents) return;
    this.#told.documents = JSON.stringify(now);
    void client.tell('editor.documents', now);
  }

  #documents(): EditorDocuments {
    return {
      unsaved: unsavedFiles(this.#parts.typingBases).map(pathOf),
      open: fileDocuments()
        .slice(-MOST_OPEN_FILES)
        .reverse()
        .map(({ uri }) => uri.fsPath),
    };
  }

  async #moveWebhook(): Promise<void> {
    const { client, context } = this.#parts;
    if (context.globalState.get(WEBHOOK_MOVED_KEY)) return;
    const saved = await context.secrets.get(WEBHOOK_KEY);
    if (saved) await client.call('webhook.set', { target: JSON.parse(saved), isImport: true });
    await context.globalState.update(WEBHOOK_MOVED_KEY, true);
  }
}
