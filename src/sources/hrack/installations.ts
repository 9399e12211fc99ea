import PQueue from 'p-queue';
import * as z from 'zod/mini';
import { messageOf, UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Log } from '../../common/log.ts';
import { readChecked, writePrivate } from '../../platform/json.ts';
import type { BridgePoller } from './bridge-poller.ts';
import { hasCode } from './errors.ts';
import { type MethodResult, Runtime } from './protocol.ts';

export interface Installation {
  id: string;
  /** Says whether it is on the host or in which WSL distribution. */
  label: string;
}

const Saved = z.object({ version: z.literal(1), runtimes: z.record(z.string(), Runtime) });
const NAMED_IN_ERROR = /(opencode:\w+) \((host|wsl):(.+?)\)(?=,|$)/g;
const PLATFORMS: Record<string, string> = { windows: 'Windows', macos: 'macOS', linux: 'Linux' };

/**
 * The OpenCode installations that HRack can start. It names them all only until one has been used, and from
 * then on silently takes that one, so each that is ever seen is remembered.
 */
export class Installations {
  readonly #file: string;
  readonly #bridge: BridgePoller;
  readonly #log: Log;
  readonly #seen = new Map<string, Runtime>();
  readonly #gone = new Set<string>();
  /** Listing models takes seconds, and finding the installations has often just done it. */
  #justListed: MethodResult<'opencode.models'> | undefined;
  readonly #writes = new PQueue({ concurrency: 1 });

  constructor(file: string, bridge: BridgePoller, log: Log) {
    this.#file = file;
    this.#bridge = bridge;
    this.#log = log;
  }

  saw({ installationId, runtime }: { installationId: string; runtime: Runtime }): void {
    if (this.#seen.has(installationId)) return;
    this.#seen.set(installationId, runtime);
    this.#gone.delete(installationId);
    this.#save();
  }

  async list(): Promise<Installation[]> {
    try {
      this.#justListed = await this.#bridge.call('opencode.models', {});
      this.saw(this.#justListed);
    } catch (error) {
      for (const [, installationId = '', kind, name = ''] of messageOf(error).matchAll(NAMED_IN_ERROR))
        this.saw({
          installationId,
          runtime: kind === 'wsl' ? { kind, distro: name } : { kind: 'host', platform: name },
        });
      // Trouble with the default installation leaves the others usable.
      if (!hasCode(error, 'invalid', 'timeout', 'unavailable') || (await this.#known()).size === 0)
        throw error;
    }
    const all = [...(await this.#known())].map(([id, runtime]) => ({ id, label: labelOf(runtime) }));
    const isShared = (label: string) => all.filter((other) => other.label === label).length > 1;
    return all.map(({ id, label }) => ({ id, label: isShared(label) ? `${label}, ${id}` : label }));
  }

  async models(installationId: string): Promise<string[]> {
    const held = this.#justListed?.installationId === installationId ? this.#justListed : undefined;
    this.#justListed = undefined;
    const { models } = held ?? (await this.#ask(installationId));
    if (models.length > 0) return [...new Set(models.map(({ id }) => id))];
    throw new UserError(
      t`HRack's OpenCode has no model. Run /connect in one of its tabs first.`,
      'connect-model',
    );
  }

  async runtimeOf(installationId: string): Promise<Runtime> {
    return (await this.#known()).get(installationId) ?? (await this.#ask(installationId)).runtime;
  }

  /** Forgets an installation if the error says that HRack has lost it. */
  noteFailure(installationId: string, error: unknown): void {
    if (!hasCode(error, 'not-found')) return;
    this.#seen.delete(installationId);
    this.#gone.add(installationId);
    this.#save();
  }

  flush(): Promise<void> {
    return this.#writes.onIdle();
  }

  async #ask(installationId: string): Promise<MethodResult<'opencode.models'>> {
    const listed = await this.#bridge.call('opencode.models', { installationId }).catch((error) => {
      this.noteFailure(installationId, error);
      throw error;
    });
    this.saw(listed);
    return listed;
  }

  async #known(): Promise<Map<string, Runtime>> {
    const saved = Object.entries((await readChecked(this.#file, Saved))?.runtimes ?? {});
    return new Map([...saved, ...this.#seen].filter(([id]) => !this.#gone.has(id)));
  }

  #save(): void {
    this.#writes
      .add(async () =>
        writePrivate(this.#file, { version: 1, runtimes: Object.fromEntries(await this.#known()) }),
      )
      .catch((error) => this.#log.warn(`Could not save HRack's installations: ${messageOf(error)}`));
  }
}

const labelOf = (runtime: Runtime): string =>
  runtime.kind === 'wsl'
    ? `WSL: ${runtime.distro}`
    : t`Host: ${PLATFORMS[runtime.platform] ?? runtime.platform}`;
