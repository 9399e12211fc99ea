import { mkdirSync } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { messageOf } from '../../common/errors.ts';
import type { Log } from '../../common/log.ts';
import { stageWrite } from '../../platform/atomic-write.ts';
import { fileNameOf } from '../../platform/file-name.ts';
import { pathsIn } from '../../platform/files.ts';
import { readChecked } from '../../platform/json.ts';

const Saved = z.object({
  version: z.literal(1),
  taskId: z.string(),
  uri: z.string(),
  text: z.string(),
  spans: z.array(z.nullable(z.object({ start: z.number(), end: z.number() }))),
});
export type SavedAnchor = Omit<z.infer<typeof Saved>, 'version'>;

/** Keeps delegated selections through a reload, each with the text in which its offsets hold. */
export class AnchorFiles {
  readonly #folder: string;

  constructor(
    storage: string,
    private readonly log: Log,
  ) {
    this.#folder = join(storage, 'selections');
  }

  /** Oldest first. */
  async read(): Promise<SavedAnchor[]> {
    const read = async (file: string) => ({
      saved: await readChecked(file, Saved),
      at: (await stat(file)).mtimeMs,
    });
    const files = await Promise.all((await pathsIn(this.#folder)).map(read));
    return files.sort((a, b) => a.at - b.at).flatMap(({ saved }) => saved ?? []);
  }

  /** Synchronous, so that it also works as the window closes. */
  write(anchor: SavedAnchor): void {
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      stageWrite(this.#fileOf(anchor.taskId), JSON.stringify({ version: 1, ...anchor }), {
        mode: 0o600,
      }).commit();
    } catch (error) {
      this.log.warn(`A selection’s mark will not outlast a reload: ${messageOf(error)}`);
    }
  }

  remove(taskId: string): void {
    rm(this.#fileOf(taskId), { force: true }).catch((error) => this.log.warn(messageOf(error)));
  }

  #fileOf(taskId: string): string {
    return join(this.#folder, `${fileNameOf(taskId)}.json`);
  }
}
