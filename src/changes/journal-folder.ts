import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomic } from '../platform/atomic-write.ts';
import { unlessAbsent } from '../platform/files.ts';

/**
 * The files of one journal. What the disk refuses stays in memory, where it reads as stored, until a `flush`
 * succeeds. The old text of an overwritten file may exist nowhere else.
 */
export class JournalFolder {
  readonly #directory: string;
  readonly #onRefused: (error: unknown) => void;
  /** In the order of writing, so that no record is stored ahead of its contents. Null removes a file. */
  readonly #unstored = new Map<string, Buffer | null>();

  constructor(directory: string, onRefused: (error: unknown) => void) {
    this.#directory = directory;
    this.#onRefused = onRefused;
  }

  get isStored(): boolean {
    return this.#unstored.size === 0;
  }

  async names(): Promise<string[]> {
    const held = new Map(this.#unstored);
    const stored = existsSync(this.#directory) ? await readdir(this.#directory) : [];
    return [...new Set([...stored, ...held.keys()])].filter((name) => held.get(name) !== null).sort();
  }

  has(name: string): boolean {
    return this.#unstored.has(name) || existsSync(join(this.#directory, name));
  }

  async read(name: string): Promise<Buffer | undefined> {
    if (this.#unstored.has(name)) return this.#unstored.get(name) ?? undefined;
    return readFile(join(this.#directory, name)).catch(unlessAbsent);
  }

  write(name: string, data: Buffer | null): Promise<void> {
    this.#unstored.delete(name);
    this.#unstored.set(name, data);
    return this.flush();
  }

  async flush(): Promise<void> {
    try {
      for (const [name, data] of this.#unstored) {
        mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
        if (data) await writeAtomic(join(this.#directory, name), data);
        else rmSync(join(this.#directory, name), { force: true });
        if (this.#unstored.get(name) === data) this.#unstored.delete(name);
      }
    } catch (error) {
      this.#onRefused(error);
    }
  }
}
