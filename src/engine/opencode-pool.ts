import { Emitter } from '../common/emitter.ts';
import { messageOf } from '../common/errors.ts';
import type { ServerSettings } from '../model/settings.ts';
import type { OpenCodeOptions } from '../sources/opencode/connection/locator.ts';
import { ManagedServer } from '../sources/opencode/connection/managed-server.ts';
import { OpenCodeSource } from '../sources/opencode/index.ts';
import type { SourceHost } from '../sources/source.ts';

export interface PoolHost extends SourceHost, Pick<OpenCodeOptions, 'openServer'> {
  passwordFor(serverUrl: string): string | undefined;
}

/** A server, and the folders whose sessions are to be listed on it. */
export interface ServerUse {
  readonly server: ServerSettings;
  readonly folders: readonly string[];
}

const keyOf = ({ serverUrl, opencodePath }: ServerSettings) =>
  serverUrl ? `url ${serverUrl}` : `path ${opencodePath ?? ''}`;

/** One source for each OpenCode server in use. There are several while tasks outlast the settings that made them. */
export class OpenCodePool {
  readonly #host: PoolHost;
  readonly #managedServer: ManagedServer;
  readonly #sources = new Map<string, { server: ServerSettings; source: OpenCodeSource }>();
  readonly #deleted = new Emitter<string>();
  readonly onDeleted = this.#deleted.on;

  constructor(host: PoolHost) {
    this.#host = host;
    this.#managedServer = new ManagedServer(host.storage, host.log);
  }

  get all(): OpenCodeSource[] {
    return [...this.#sources.values()].map(({ source }) => source);
  }

  of(server: ServerSettings): OpenCodeSource {
    const entry = this.#sources.get(keyOf(server)) ?? { server, source: this.#create(server) };
    this.#sources.set(keyOf(server), entry);
    return entry.source;
  }

  /** The source that lists a session, and its settings. */
  ownerOf(sessionId: string): { server: ServerSettings; source: OpenCodeSource } | undefined {
    return this.#sources.values().find(({ source }) => source.has(sessionId));
  }

  /** Makes every other source let go of a session. */
  claim(sessionId: string, claimant: OpenCodeSource): void {
    for (const source of this.all) if (source !== claimant) source.release(sessionId);
  }

  /** Follows these servers, and any on which a session of Patchbay's is still at work. Starts none. */
  follow(uses: readonly ServerUse[]): void {
    const byKey = Map.groupBy(uses, ({ server }) => keyOf(server));
    for (const [key, { source }] of this.#sources)
      if (!byKey.has(key) && !source.hasOwnWork) this.#drop(key, source);
    for (const [first, ...others] of byKey.values())
      if (first)
        this.of(first.server).watch([...new Set([first, ...others].flatMap(({ folders }) => folders))]);
  }

  async close({ endsServer }: { endsServer: boolean }): Promise<void> {
    await Promise.all(this.all.map((source) => source.dispose()));
    if (endsServer) await this.#managedServer.stop();
  }

  #create({ opencodePath, serverUrl }: ServerSettings): OpenCodeSource {
    const options: OpenCodeOptions = {
      path: () => opencodePath,
      serverUrl: () => serverUrl,
      serverPassword: async () => serverUrl && this.#host.passwordFor(serverUrl),
      managedServer: this.#managedServer,
      openServer: this.#host.openServer,
    };
    const source: OpenCodeSource = new OpenCodeSource(this.#host, options, (id) => this.claim(id, source));
    source.onDeleted((id) => this.#deleted.emit(id));
    return source;
  }

  #drop(key: string, source: OpenCodeSource): void {
    const { usesManagedServer } = source;
    this.#sources.delete(key);
    void source.dispose();
    source.release();
    for (const other of this.all) other.relist();
    if (usesManagedServer && !this.all.some((other) => other.usesManagedServer))
      this.#managedServer
        .stop()
        .catch((error) => this.#host.log.warn(`Could not end OpenCode: ${messageOf(error)}`));
  }
}
