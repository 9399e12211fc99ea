import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import PQueue from 'p-queue';
import * as z from 'zod/mini';
import { Emitter } from '../../../common/emitter.ts';
import { messageOf } from '../../../common/errors.ts';
import type { Log } from '../../../common/log.ts';
import { isBeforeBoot } from '../../../platform/boot.ts';
import type { Env } from '../../../platform/env.ts';
import { homePaths } from '../../../platform/home.ts';
import { readChecked, writePrivate } from '../../../platform/json.ts';
import { isTaggedProcess, killTaggedProcesses, TAG_VARIABLE } from '../../../platform/tagged-processes.ts';
import { withoutConfigContents } from '../error-output.ts';
import { authorization } from './authorization.ts';
import type { Endpoint } from './endpoint.ts';
import { untilListening } from './launch.ts';
import { forOpenCode } from './program.ts';

const ABORT_MS = 5000;

const ServerRecord = z.object({
  version: z.literal(1),
  /** Marks the server and every process that it starts. */
  tag: z.string(),
  password: z.string(),
  /** The `opencode.path` setting that it was started under. */
  setting: z.optional(z.string()),
  startedAt: z.number(),
  /** Absent until it listens. */
  address: z.optional(z.object({ pid: z.int().check(z.positive()), url: z.string() })),
});
type ServerRecord = z.infer<typeof ServerRecord>;

/**
 * The OpenCode 1.x server that the engine starts. It does not depend on the engine's process, so its turns go on
 * while one engine takes over from another, which finds it by its record.
 */
export class ManagedServer {
  readonly #steps = new PQueue({ concurrency: 1 });
  readonly #file: string;
  readonly #started = new Emitter();
  readonly onStart = this.#started.on;

  constructor(
    private readonly home: string,
    private readonly log: Log,
  ) {
    this.#file = homePaths(home).server;
  }

  /** The running server, if it was started under this setting. */
  find(setting: string | undefined): Promise<Endpoint | undefined> {
    return this.#steps.add(async () => {
      const record = await this.#liveRecord();
      return record && record.setting === setting ? this.#endpointOf(record) : undefined;
    });
  }

  /** The running server, whatever its program, or else a new one. */
  start(program: string, setting: string | undefined, env: Env): Promise<Endpoint> {
    return this.#steps.add(async () =>
      this.#endpointOf((await this.#liveRecord()) ?? (await this.#spawn(program, setting, env))),
    );
  }

  /** Ends the server with its turns, and all that it started. */
  stop(): Promise<void> {
    return this.#steps.add(async () => {
      const record = await this.#liveRecord();
      if (!record) return;
      // Disposing of its folders makes the server end their turns and record that it did.
      const request = {
        method: 'POST',
        headers: authorization(record.password),
        signal: AbortSignal.timeout(ABORT_MS),
      };
      await fetch(`${record.address?.url}/global/dispose`, request).catch((error) =>
        this.log.warn(`OpenCode did not end its turns before it was killed: ${messageOf(error)}`),
      );
      await this.#clearAway(record);
    });
  }

  /** Kills what a dead server has left running. */
  async #liveRecord(): Promise<ServerRecord | undefined> {
    const record = await readChecked(this.#file, ServerRecord);
    if (!record) return undefined;
    const { tag, address, startedAt } = record;
    if (isBeforeBoot(startedAt)) await rm(this.#file, { force: true });
    else if (address && (await isTaggedProcess(tag, address.pid))) return record;
    else await this.#clearAway(record);
    return undefined;
  }

  async #clearAway({ tag, address }: ServerRecord): Promise<void> {
    await killTaggedProcesses(tag, address?.pid);
    await rm(this.#file, { force: true });
  }

  async #spawn(program: string, setting: string | undefined, env: Env): Promise<ServerRecord> {
    const [tag, password] = [crypto.randomUUID(), crypto.randomUUID()];
    const record: ServerRecord = { version: 1, tag, password, setting, startedAt: Date.now() };
    // Written first, so that the next engine can end a server whose start this one did not live to see.
    await writePrivate(this.#file, record);
    // A pipe would break when this engine ends.
    const outputFile = join(this.home, 'server-output');
    const output = openSync(outputFile, 'w', 0o600);
    const printed = () => readFile(outputFile, 'utf8');
    try {
      const child = spawn(program, ['serve', '--hostname=127.0.0.1', '--port=0'], {
        cwd: this.home,
        detached: true,
        windowsHide: true,
        stdio: ['ignore', output, output],
        env: {
          ...forOpenCode(env),
          OPENCODE_SERVER_USERNAME: undefined,
          OPENCODE_SERVER_PASSWORD: password,
          [TAG_VARIABLE]: tag,
        },
      });
      const url = await untilListening(child, {
        find: async () => /listening on (http:\S+)\s/.exec(await printed())?.[1],
        output: async () => withoutConfigContents(await printed()).replaceAll(password, '***'),
      });
      const listening = { ...record, address: { pid: Number(child.pid), url } };
      await writePrivate(this.#file, listening);
      this.#started.emit();
      return listening;
    } catch (error) {
      await this.#clearAway(record);
      throw error;
    } finally {
      closeSync(output);
      // It can quote the user's configuration, keys included.
      await rm(outputFile, { force: true });
    }
  }

  #endpointOf({ address, password, startedAt }: ServerRecord): Endpoint {
    return { kind: 'managed', url: address?.url ?? '', password, startedAt, end: () => this.stop() };
  }
}
