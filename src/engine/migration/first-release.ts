import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathsIn } from '../../platform/files.ts';

/** Where release 0.1 kept its data, below one editor's global storage. */
export const firstReleasePaths = (storage: string) => ({
  tasks: join(storage, 'tasks'),
  changes: join(storage, 'changes-v1'),
  hrack: join(storage, 'hrack'),
  keeper: join(storage, 'keeper'),
  windows: join(storage, 'windows-v1'),
  /** Holds the time up to which files have been copied. */
  copiedUntil: join(storage, 'copied-until'),
});

/** Whether an engine has yet to take something over from this storage. */
export async function hasFirstReleaseData(storage: string): Promise<boolean> {
  const paths = firstReleasePaths(storage);
  if (!existsSync(paths.copiedUntil) && existsSync(paths.changes)) return true;
  return (await taskFilesIn(paths.tasks)).length > 0;
}

/** Those of a window's, and those that an engine had begun to take over. */
export async function taskFilesIn(tasks: string): Promise<string[]> {
  const files = await Promise.all((await pathsIn(tasks)).map(pathsIn));
  return files.flat().filter((file) => /\.json(?:\.taken)?$/.test(file));
}
