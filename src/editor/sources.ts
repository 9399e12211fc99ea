import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { DisposableStore } from '../common/disposable-store.ts';
import type { Session } from '../model/session.ts';
import { BlankSource } from '../sources/blank.ts';
import type { HrackSource } from '../sources/hrack/index.ts';
import type { OpenCodeSource } from '../sources/opencode/index.ts';
import type { Source, SourceHost } from '../sources/source.ts';
import { serverPassword } from './server-password.ts';
import type { Tasks } from './tasks/tasks.ts';
import { showError } from './ui/notifications.ts';
import { accessIn, requireTrust, windowFolders } from './workspace/folders.ts';
import { settings } from './workspace/settings.ts';

/** Loads each source on first use and keeps it in step with the settings and the workspace. */
export class Sources extends DisposableStore {
  readonly blank: BlankSource;
  #opencode?: Promise<OpenCodeSource>;
  #tasks?: Promise<Tasks>;
  #hrack?: Promise<HrackSource>;

  constructor(
    private readonly host: SourceHost,
    private readonly context: vscode.ExtensionContext,
  ) {
    super();
    this.blank = new BlankSource(host.store, () => this.opencode(), accessIn);
  }

  async opencode(): Promise<OpenCodeSource> {
    requireTrust();
    this.#opencode ??= import('../sources/opencode/index.ts').then(
      ({ OpenCodeSource }) =>
        new OpenCodeSource(this.host, {
          path: settings.opencodePath,
          serverUrl: settings.serverUrl,
          serverPassword: () => serverPassword(this.context.secrets),
          keeperScript: this.context.asAbsolutePath('dist/keeper.cjs'),
        }),
    );
    return this.#opencode;
  }

  hrack(): Promise<HrackSource> {
    this.#hrack ??= import('../sources/hrack/index.ts').then(
      ({ HrackSource }) =>
        new HrackSource(this.host, {
          path: settings.hrackPath,
          transport: settings.hrackTransport,
          readTurns: async (session) => {
            const opencode = await this.#opencode;
            if (opencode?.isConnected) await opencode.loadTurns(session, 'newest');
          },
        }),
    );
    return this.#hrack;
  }

  async tasks(): Promise<Tasks> {
    requireTrust();
    this.#tasks ??= import('./tasks/tasks.ts').then(
      ({ Tasks }) => new Tasks(this.host, this.context.secrets, () => this.opencode()),
    );
    return this.#tasks;
  }

  async of({ source }: Pick<Session, 'source'>): Promise<Source> {
    return source === 'blank' ? this.blank : this[source]();
  }

  /** Looks for agents that are already running. Starts none. */
  async watch(): Promise<void> {
    const watchOpenCode = async () => {
      if (!vscode.workspace.isTrusted) return;
      (await this.opencode()).watch(windowFolders());
      if (existsSync(join(this.host.storage, 'tasks'))) await this.tasks();
    };
    this.own(vscode.workspace.onDidChangeWorkspaceFolders(watchOpenCode));
    this.own(vscode.workspace.onDidGrantWorkspaceTrust(watchOpenCode));
    this.own(
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration('patchbay.opencode')) void this.#reconnect(this.#opencode);
        if (change.affectsConfiguration('patchbay.hrack')) void this.#reconnect(this.#hrack);
      }),
    );
    (await this.hrack()).watch();
    await watchOpenCode();
  }

  async reconnect(): Promise<void> {
    await Promise.all([this.#reconnect(this.#opencode), this.#reconnect(this.#hrack)]);
  }

  /** Gets the server ready while the user types. Any failure comes up again when they send. */
  prewarm(folder: string): void {
    this.opencode()
      .then((opencode) => opencode.prepare(folder))
      .catch(() => {});
  }

  async close(): Promise<void> {
    await (await this.#tasks)?.dispose();
    await Promise.all([this.#opencode, this.#hrack].map(async (source) => (await source)?.dispose()));
  }

  async #reconnect(source?: Promise<OpenCodeSource | HrackSource>): Promise<void> {
    await (await source)?.reconnect().catch((error) => showError(this.host.log, error));
  }
}
