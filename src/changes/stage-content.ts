import {
  accessSync,
  constants,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { type StagedWrite, stageWrite } from '../platform/atomic-write.ts';
import { type Content, toBuffer } from './bytes.ts';

/** A file can be writable and not replaceable: it is another user's, mounted, or in a read-only folder. */
const NOT_REPLACEABLE = new Set(['EACCES', 'EPERM', 'EBUSY', 'EROFS']);

/** Prepares a write to one of the user's files that keeps its mode, owner and links. `mode` is for a new file. */
export function stageContent(path: string, content: Content, mode?: number): StagedWrite {
  if (content === null) return { commit: () => rmSync(path, { force: true }), discard() {} };
  const data = toBuffer(content);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) {
    mkdirSync(dirname(path), { recursive: true });
    return stageWrite(path, data, { mode });
  }

  // A rename would replace a read-only file too.
  accessSync(path, constants.W_OK);
  const inPlace = { commit: () => overwrite(path, data), discard() {} };
  if (stats.nlink > 1) return inPlace;
  const staged = unlessNotReplaceable<StagedWrite>(
    () => stageWrite(realpathSync.native(path), data, { mode: stats.mode & 0o7777, owner: stats }),
    () => inPlace,
  );
  return { commit: () => unlessNotReplaceable(staged.commit, inPlace.commit), discard: staged.discard };
}

function unlessNotReplaceable<T>(replace: () => T, otherwise: () => T): T {
  try {
    return replace();
  } catch (error) {
    if (NOT_REPLACEABLE.has((error as NodeJS.ErrnoException).code ?? '')) return otherwise();
    throw error;
  }
}

/** Never empties the file first, so that the old bytes still have their room if the new ones do not fit. */
function overwrite(path: string, data: Buffer): void {
  const old = readFileSync(path);
  try {
    writeFileSync(path, data, { flag: 'r+' });
    truncateSync(path, data.length);
  } catch (error) {
    truncateSync(path, old.length);
    writeFileSync(path, old, { flag: 'r+' });
    throw error;
  }
}
