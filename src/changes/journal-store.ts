import { existsSync } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { ChangeSummary } from '../model/changes.ts';
import { fileNameOf } from '../platform/file-name.ts';
import { pathsIn } from '../platform/files.ts';
import { readChecked } from '../platform/json.ts';

const LIMITS = { ageMs: 30 * 24 * 3600_000, bytes: 512 * 2 ** 20 };

export const SUMMARY_FILE = 'summary';

const Files = z.array(
  z.object({
    path: z.string(),
    kind: z.enum(['added', 'modified', 'deleted']),
    added: z.number(),
    removed: z.number(),
    state: z.enum(['applied', 'undone', 'unknown']),
    caveat: z.optional(z.string()),
  }),
);
const Summary = z.object({
  files: Files,
  turns: z.record(z.string(), Files),
  redoTurnId: z.optional(z.string()),
});

/** A folder for each session that has edited something, with its journal and its last summary. */
export class JournalStore {
  readonly #directory: string;

  constructor(storage: string) {
    this.#directory = join(storage, 'changes-v1');
  }

  folderOf(sessionId: string): string {
    return join(this.#directory, fileNameOf(sessionId));
  }

  /** Lets a row show a session's counts without reading its turns. */
  summaryOf(sessionId: string): Promise<ChangeSummary | undefined> {
    return readChecked(join(this.folderOf(sessionId), SUMMARY_FILE), Summary);
  }

  /** Drops whole sessions, the longest unused first. The latest stays whatever its size. */
  async prune(limits = LIMITS): Promise<void> {
    if (!existsSync(this.#directory)) return;
    const folders = await measure(this.#directory);
    let bytes = 0;
    for (const [index, { path, mtimeMs }] of folders.sort((a, b) => b.mtimeMs - a.mtimeMs).entries()) {
      for (const { size } of await measure(path)) bytes += size;
      if (Date.now() - mtimeMs > limits.ageMs || (index > 0 && bytes > limits.bytes))
        await rm(path, { recursive: true, force: true });
    }
  }
}

/** An entry that has gone meanwhile is passed over. */
async function measure(directory: string): Promise<{ path: string; size: number; mtimeMs: number }[]> {
  const paths = await pathsIn(directory);
  const entries = paths.map((path) =>
    stat(path).then(
      ({ size, mtimeMs }) => [{ path, size, mtimeMs }],
      () => [],
    ),
  );
  return (await Promise.all(entries)).flat();
}
