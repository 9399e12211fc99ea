import { statSync } from 'node:fs';

/** Stays the same when a folder is renamed, or moved within its disk. Undefined if it does not exist. */
export function identityOf(folder: string): string | undefined {
  const stats = statSync(folder, { bigint: true, throwIfNoEntry: false });
  // An inode number is given out again at once. Without a creation time it proves nothing.
  return stats?.birthtimeNs ? `${stats.ino}:${stats.birthtimeNs}` : undefined;
}
