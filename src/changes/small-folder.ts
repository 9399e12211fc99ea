import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';

const LIMITS = { entries: 300, bytes: 4 * 2 ** 20 };

/**
 * The files of a folder that is small enough to be read whole before a turn, and none for a larger one. Links,
 * hidden folders and `node_modules` do not count.
 */
export async function filesOfSmallFolder(root: string): Promise<string[]> {
  const [folders, files] = [[root], [] as string[]];
  for (const folder of folders) {
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      if (entry.isFile()) files.push(join(folder, entry.name));
      else if (entry.isDirectory() && !/^\.|^node_modules$/.test(entry.name))
        folders.push(join(folder, entry.name));
      if (folders.length + files.length > LIMITS.entries) return [];
    }
  }
  const sizes = await Promise.all(
    files.map((file) =>
      stat(file).then(
        ({ size }) => size,
        () => 0,
      ),
    ),
  );
  let bytes = 0;
  // One large file must not keep out the small ones.
  return files
    .map((file, index) => ({ file, size: sizes[index] ?? 0 }))
    .sort((a, b) => a.size - b.size)
    .filter(({ size }) => {
      bytes += size;
      return bytes <= LIMITS.bytes;
    })
    .map(({ file }) => file);
}
