import { existsSync, unwatchFile, watchFile } from 'node:fs';
import { withGuardedShell, withGuardedStartUp } from '../../../access/shell-guard.ts';
import type { Disposable } from '../../../common/emitter.ts';
import { messageOf, UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { Env } from '../../../platform/env.ts';
import type { SourceHost } from '../../source.ts';
import { serviceFileIn } from '../signs.ts';
import type { Connection } from './connection.ts';
import { connect } from './connection.ts';
import type { Endpoint, openServer } from './endpoint.ts';
import { launchService } from './launch.ts';
import type { ManagedServer } from './managed-server.ts';
import { findProgram, forOpenCode } from './program.ts';

export interface OpenCodeOptions {
  path(): string | undefined;
  serverUrl(): string | undefined;
  serverPassword(): Promise<string | undefined>;
  managedServer: ManagedServer;
  /** For tests, which can put another `Server` behind an endpoint. */
  openServer?: typeof openServer;
}

/** Knows where a server can be, and how to start one. */
export class Locator {
  readonly #env: Env;
  readonly #storage: string;
  readonly #options: OpenCodeOptions;
  readonly #serviceFile: string;

  constructor({ env, storage }: SourceHost, options: OpenCodeOptions) {
    this.#env = env;
    this.#storage = storage;
    this.#options = options;
    this.#serviceFile = serviceFileIn(env);
  }

  connect(endpoint: Endpoint, disposed: AbortSignal): Promise<Connection> {
    return connect(endpoint, disposed, this.#options.openServer);
  }

  /** A server that is already there. Starts nothing. */
  async find(): Promise<Endpoint | undefined> {
    const { managedServer, path } = this.#options;
    return (await this.#configured()) ?? (await managedServer.find(path())) ?? this.#findService();
  }

  /** The server of the user's program, which may be the one already in use. */
  async start(inUse?: Endpoint): Promise<Endpoint> {
    const configured = await this.#configured();
    if (configured) return inUse?.kind === 'url' ? inUse : configured;

    const { path, generation } = await findProgram(this.#options.path(), this.#env);
    if (inUse?.kind === (generation === 1 ? 'managed' : 'service')) return inUse;
    if (generation === 1) {
      const env = await withGuardedShell({ env: this.#env, storage: this.#storage });
      return this.#options.managedServer.start(path, this.#options.path(), env);
    }
    // The client's own `ensure` would kill a service that is slow to answer, with every turn on it.
    return (await this.#findService()) ?? launchService(path, this.#env, () => this.#findService());
  }

  /** A service that is stopped on purpose takes its file along, and the user's server is the user's. */
  shouldRestart({ kind }: Endpoint): boolean {
    return kind === 'managed' || (kind === 'service' && existsSync(this.#serviceFile));
  }

  /** A server may have appeared. The service's file is polled, which unlike a watcher works before it exists. */
  onNews(listener: () => void): Disposable {
    watchFile(this.#serviceFile, { interval: 1000, persistent: false }, listener);
    const starts = this.#options.managedServer.onStart(listener);
    return {
      dispose: () => {
        unwatchFile(this.#serviceFile, listener);
        starts.dispose();
      },
    };
  }

  async diagnose(): Promise<string[]> {
    const program = await findProgram(this.#options.path(), this.#env).then(
      ({ path, version }) => `${path} (${version})`,
      messageOf,
    );
    const configured = await this.#configured().then((endpoint) => endpoint?.url ?? 'not set', messageOf);
    const service = (await this.#findService())?.url ?? `none in ${this.#serviceFile}`;
    return [`Program: ${program}`, `Server URL: ${configured}`, `Shared 2.x service: ${service}`];
  }

  async #configured(): Promise<Endpoint | undefined> {
    const setting = this.#options.serverUrl()?.trim();
    if (!setting) return undefined;
    const url = URL.parse(setting);
    // Neither message repeats the setting, which may hold a password.
    if (!url || !/^https?:$/.test(url.protocol))
      throw new UserError(t`The OpenCode server URL must look like http://127.0.0.1:4096.`, 'set-server-url');
    if (url.username || url.password)
      throw new UserError(
        t`Take the user name and password out of the OpenCode server URL.`,
        'set-server-url',
        'set-server-password',
      );
    const password = await this.#options.serverPassword();
    return { kind: 'url', url: `${url.origin}${url.pathname}`.replace(/\/+$/, ''), password };
  }

  async #findService(): Promise<Endpoint | undefined> {
    if (!existsSync(this.#serviceFile)) return undefined;
    const { discover } = await import('@opencode/client/service');
    const service = await discover({ file: this.#serviceFile });
    if (!service) return undefined;
    const guardedEnv = () => withGuardedStartUp({ env: forOpenCode(this.#env), storage: this.#storage });
    return {
      kind: 'service',
      url: service.url.replace(/\/$/, ''),
      password: service.auth?.password,
      guardedEnv: process.platform === 'win32' ? undefined : guardedEnv,
    };
  }
}
