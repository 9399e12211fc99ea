import { randomUUID } from 'node:crypto';
import { chmodSync, chownSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** A write whose bytes are on disk, and that nobody sees yet. */
export interface StagedWrite {
  commit(): void;
  /** Harmless after `commit`. */
  discard(): void;
}

interface Attributes {
  readonly mode?: number;
  readonly owner?: { readonly uid: number; readonly gid: number };
}

/**
 * Writes beside a file, to be renamed over it. `write-file-atomic` is no use here: it ignores a short write,
 * and so puts a cut file in place when the disk fills.
 */
export function stageWrite(path: string, data: string | Buffer, { mode, owner }: Attributes) {
  const temporary = join(dirname(path), `.patchbay-${randomUUID()}.tmp`);
  const discard = () => rmSync(temporary, { force: true });
  try {
    writeFileSync(temporary, data, { mode, flag: 'wx' });
    if (owner) chownSync(temporary, owner.uid, owner.gid);
    // The umask has had its say, and a change of owner clears some bits.
    if (mode !== undefined) chmodSync(temporary, mode);
  } catch (error) {
    discard();
    throw error;
  }
  return { temporary, discard, commit: () => renameSync(temporary, path) };
}

/** For Patchbay's own files. Without `fsync` a write outlasts the process, but maybe not a power cut. */
export async function writeAtomic(path: string, data: string | Buffer, { mode = 0o600, fsync = false } = {}) {
  const staged = stageWrite(path, data, { mode });
  try {
    if (fsync) await flush(staged.temporary);
    staged.commit();
  } catch (error) {
    staged.discard();
    throw error;
  }
}

async function flush(path: string): Promise<void> {
  const file = await open(path, 'r+');
  await file.sync().finally(() => file.close());
}
