import { basename } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { Bytes, Content } from './bytes.ts';
import { readVersion } from './disk.ts';
import { stageContent } from './stage-content.ts';

/** The editor's side of a file. */
export interface Buffers {
  /** What saving would write, if the file has unsaved typing. */
  read(path: string): Promise<Bytes | undefined>;
  /** What the file held when that typing began, if it has changed on disk since. */
  outdatedBase(path: string): Promise<Bytes | undefined>;
  /** Fails unless the buffer still holds `from`. */
  write(path: string, from: Bytes, to: Bytes): Promise<void>;
}

/** The file as the user sees it. */
export const shownContent = async (path: string, buffers: Buffers): Promise<Content> =>
  (await buffers.read(path)) ?? readVersion(path).content;

export interface FileWrite {
  readonly path: string;
  /** The write is refused if the file holds anything else. */
  readonly before: Content;
  readonly after: Content;
  /** For a file that comes back. */
  readonly mode?: number;
  /** It is for the editor's buffer, and not for the disk. */
  readonly isUnsaved?: boolean;
}

/** A failure after which some files could not be put back. Each of them is whole. */
export class PartlyWritten extends UserError {
  readonly paths: readonly string[];

  constructor(message: string, paths: readonly string[]) {
    super(message);
    this.paths = paths;
  }
}

/**
 * The one way to the user's files: all of these writes or none. All bytes are on disk before the first file
 * changes, so a full disk changes nothing.
 */
export async function writeFiles(writes: readonly FileWrite[], buffers: Buffers): Promise<void> {
  const staged: ReturnType<typeof stage>[] = [];
  const inverses: FileWrite[] = [];
  let path = '';
  try {
    for (const write of writes) {
      path = write.path;
      staged.push(stage(write, buffers));
      await yieldToOthers();
    }
    for (const { write, commit } of staged) {
      path = write.path;
      inverses.push({ ...write, before: write.after, after: write.before, mode: await commit() });
      await yieldToOthers();
    }
  } catch (error) {
    for (const { discard } of staged.splice(0)) discard();
    throw await rollBack(inverses, buffers, basename(path), messageOf(error));
  } finally {
    for (const { discard } of staged) discard();
  }
}

/** Its `commit` resolves to the mode that the file had. */
function stage(write: FileWrite, buffers: Buffers) {
  const { path, before, after, mode, isUnsaved } = write;
  const onDisk = isUnsaved ? undefined : stageContent(path, after, mode);
  async function commit(): Promise<number | undefined> {
    if (!onDisk) return void (await buffers.write(path, before ?? '', after ?? ''));
    // No await lies between this look and the write, which leaves others the least time to get in between.
    const present = readVersion(path);
    if (present.content !== before) throw new UserError(t`it changed just now.`);
    onDisk.commit();
    return present.mode;
  }
  return { write, commit, discard: () => onDisk?.discard() };
}

async function rollBack(inverses: FileWrite[], buffers: Buffers, name: string, cause: string) {
  const stuck: string[] = [];
  for (const inverse of inverses.reverse()) {
    try {
      const { commit, discard } = stage(inverse, buffers);
      await commit().finally(discard);
    } catch {
      stuck.push(inverse.path);
    }
  }
  if (stuck.length === 0) return new UserError(t`No file was changed, since ${name} could not be: ${cause}`);
  const names = stuck.map((path) => basename(path)).join(', ');
  return new PartlyWritten(t`Only ${names} changed, since ${name} could not: ${cause}`, stuck);
}
