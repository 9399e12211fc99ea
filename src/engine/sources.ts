import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { Session } from '../model/session.ts';
import type { Env } from '../platform/env.ts';
import { HrackSource } from '../sources/hrack/index.ts';
import type { Source } from '../sources/source.ts';
import { OneShotRunner } from '../tasks/one-shot-runner.ts';
import type { PoolHost } from './opencode-pool.ts';
import { OpenCodePool } from './opencode-pool.ts';
import type { SecretStore } from './secret-store.ts';
import type { SettingsStore } from './settings-store.ts';

export interface SourcesHost
  extends Pick<PoolHost, 'store' | 'log' | 'storage' | 'env' | 'report' | 'openServer'> {
  readonly settings: SettingsStore;
  readonly secrets: SecretStore;
}

/** How long a call waits for the sources to catch up, before it goes by what is known. */
const CATCH_UP_MS = 10_000;

/** The engine's sources, and the way from a session to the one that has it. */
export class Sources {
  readonly opencode: OpenCodePool;
  readonly hrack: HrackSource;
  readonly oneShot: OneShotRunner;
  readonly #host: SourcesHost;
  /** What OpenCode is looked for and started with. */
  readonly #env: Record<string, string | undefined>;
  readonly #pending = new Set<Promise<unknown>>();

  constructor(host: SourcesHost) {
    const { settings, secrets } = host;
    this.#host = host;
    this.#env = { ...host.env };
    this.opencode = new OpenCodePool({
      ...host,
      env: this.#env,
      passwordFor: (url) => secrets.passwordFor(url),
    });
    this.oneShot = new OneShotRunner({ ...host, env: this.#env });
    this.hrack = new HrackSource(host, {
      path: () => settings.user.hrackPath,
      transport: () => settings.user.hrackTransport,
      readTurns: (session) => this.loadTurns(session, 'newest'),
    });
    this.awaitBeforeCurrent(this.hrack.watch());
  }

  /** Programs start with the environment of the client that last asked for work, so a key just exported counts. */
  useEnvironment(env: Env): void {
    for (const name of Object.keys(this.#env)) delete this.#env[name];
    Object.assign(this.#env, env);
  }

  of(session: Session): Source {
    const source = session.source === 'hrack' ? this.hrack : this.opencode.ownerOf(session.id)?.source;
    if (source) return source;
    throw new UserError(t`That session is gone.`);
  }

  /** Starts nothing. The session need not be listed, as a subagent or an old task's may not be. */
  async loadTurns(session: Session, page: 'newest' | 'older'): Promise<void> {
    if (session.source === 'hrack') return this.hrack.loadTurns(session);
    if (session.source !== 'opencode') return;
    const source =
      this.opencode.ownerOf(session.id)?.source ?? this.opencode.all.find((each) => each.isConnected);
    if (source?.isConnected) await source.loadTurns(session, page);
  }

  /** Adds work that `whenCurrent` waits for. */
  awaitBeforeCurrent(work: Promise<unknown>): void {
    const settled = work
      .catch((error) => this.#host.log.warn(messageOf(error)))
      .finally(() => this.#pending.delete(settled));
    this.#pending.add(settled);
  }

  /** Resolves once the store has what the running programs have. */
  async whenCurrent(): Promise<void> {
    const catchingUp = Promise.all(this.#pending).then(() =>
      Promise.all(this.opencode.all.map((each) => each.whenCurrent())),
    );
    await Promise.race([catchingUp, sleep(CATCH_UP_MS, undefined, { ref: false })]);
  }
}
