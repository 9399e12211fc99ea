import { existsSync } from 'node:fs';
import PQueue from 'p-queue';
import { DisposableStore } from '../common/disposable-store.ts';
import { messageOf } from '../common/errors.ts';
import { hasFirstReleaseData } from '../engine/migration/first-release.ts';
import { dialEngine } from '../platform/engine-socket.ts';
import type { Env } from '../platform/env.ts';
import { homePaths } from '../platform/home.ts';
import type { HrackOptions } from '../sources/hrack/select-transport.ts';
import { mayHrackBeRunning } from '../sources/hrack/signs.ts';
import { isServiceRunning } from '../sources/opencode/signs.ts';
import type { EngineClient } from './engine-client.ts';
import { applySnapshot } from './replica.ts';

const LOOK_MS = 1000;
const AFTER_FAILURE_MS = 60_000;

export interface WatcherOptions {
  readonly home: string;
  readonly env: Env;
  /** The editor's global storage. */
  readonly storage: string;
  readonly hrack: HrackOptions;
  /** The window's folders, or undefined while it is not trusted. */
  folders(): readonly string[] | undefined;
  serverUrl(): string | undefined;
  report(error: unknown): void;
}

/** Keeps a window joined to the engine while one runs, and starts one only when there is something to follow. */
export class EngineWatcher extends DisposableStore {
  readonly #client: EngineClient;
  readonly #options: WatcherOptions;
  readonly #looks = new PQueue({ concurrency: 1 });
  #timer?: NodeJS.Timeout;
  #hasSavedState = false;
  #mayStartAt = 0;
  #lastFailure?: string;
  #isDisposed = false;

  constructor(client: EngineClient, options: WatcherOptions) {
    super();
    this.#client = client;
    this.#options = options;
    this.own(
      client.onDisconnect((reason) => {
        // Whoever stopped the engine wants it to stay so. Whoever replaced it is about to start the next.
        this.#mayStartAt = reason === 'stopped' ? Infinity : reason === 'replaced' ? Date.now() + LOOK_MS : 0;
        this.lookAgain();
      }),
    );
    this.lookAgain();
  }

  /** For when the folders or the settings have changed. */
  lookAgain(): void {
    this.#hasSavedState = false;
    this.#look();
  }

  override dispose(): void {
    this.#isDisposed = true;
    clearTimeout(this.#timer);
    super.dispose();
  }

  #look(): void {
    clearTimeout(this.#timer);
    if (this.#client.isConnected || this.#isDisposed || this.#looks.size > 0) return;
    void this.#looks.add(async () => {
      await this.#joinOrShowSaved().catch((error) => {
        this.#mayStartAt = Math.max(this.#mayStartAt, Date.now() + AFTER_FAILURE_MS);
        if (!this.#isDisposed && messageOf(error) !== this.#lastFailure) this.#options.report(error);
        this.#lastFailure = messageOf(error);
      });
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#look(), LOOK_MS).unref();
    });
  }

  async #joinOrShowSaved(): Promise<void> {
    const client = this.#client;
    const isRunning = (await dialEngine(this.#options.home))?.destroy();
    if (isRunning && (await client.attach())) return;
    const mayStart = Date.now() >= this.#mayStartAt;
    const isReplacing = !mayStart && this.#mayStartAt - Date.now() <= LOOK_MS;
    if (mayStart && (await this.#seesWork())) await client.connect();
    else if (!this.#hasSavedState && !isReplacing && (await this.#showSaved()) && mayStart)
      await client.connect();
  }

  async #seesWork(): Promise<boolean> {
    const { home, env, hrack, folders, serverUrl } = this.#options;
    const { unfinished, server } = homePaths(home);
    const seesOpenCode = folders() !== undefined && (serverUrl() !== undefined || isServiceRunning(env));
    return seesOpenCode || existsSync(unfinished) || existsSync(server) || mayHrackBeRunning(hrack, env);
  }

  /** Resolves to whether what is saved needs an engine. */
  async #showSaved(): Promise<boolean> {
    const { home, storage, folders } = this.#options;
    this.#hasSavedState = true;
    const trusted = folders();
    const needsMigration = trusted !== undefined && hasFirstReleaseData(storage);
    if (!existsSync(homePaths(home).settings) && this.#client.store.sessions.length === 0)
      return needsMigration;
    const { readSavedState } = await import('./saved-state.ts');
    const { snapshot, needsEngine } = await readSavedState(home, trusted ?? []);
    if (!this.#client.isConnected) applySnapshot(this.#client.store, snapshot);
    return needsEngine || needsMigration;
  }
}
