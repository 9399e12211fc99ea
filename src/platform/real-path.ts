import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { requireLocal } from '../common/paths.ts';

/** One spelling for each file, also for one that is not there. */
export function locate(folder: string, path: string): string {
  const file = requireLocal(folder, resolve(folder, path));
  if (existsSync(file)) return realpathSync.native(file);
  return dirname(file) === file ? file : join(locate(folder, dirname(file)), basename(file));
}

/** Agents report where a folder really is, while the editor keeps the link by which it was opened. */
export const realPath = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);
