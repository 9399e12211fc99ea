import { readdir } from 'node:fs/promises';
import { join } from 'node:path';

export const errorCodeOf = (error: unknown): string | undefined =>
  (error as NodeJS.ErrnoException | undefined)?.code;

/** For `catch`: a path that does not exist gives undefined, and any other failure stays one. */
export function unlessAbsent(error: unknown): undefined {
  if (errorCodeOf(error) !== 'ENOENT' && errorCodeOf(error) !== 'ENOTDIR') throw error;
}

/** The paths of a folder's entries. A folder that does not exist has none. */
export const pathsIn = async (folder: string): Promise<string[]> =>
  ((await readdir(folder).catch(unlessAbsent)) ?? []).map((name) => join(folder, name));
