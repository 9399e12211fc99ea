import { UserError } from './errors.ts';
import { t } from './l10n.ts';

const WSL_SHARE = /^\/\/wsl(?:\$|\.localhost)\/([^/]+)/i;
const WINDOWS_PATH = /^(?:[a-z]:(?:[\\/]|$)|\\\\)/i;

/** Equal for all spellings of a folder that can be told to be the same without reading the disk. */
export function folderKey(folder: string): string {
  const onWindows = WINDOWS_PATH.test(folder);
  const path = (onWindows ? folder.replaceAll('\\', '/') : folder).normalize('NFC').replace(/(?<=.)\/+$/, '');
  // Below the share name a WSL path is Linux's, where case matters.
  if (WSL_SHARE.test(path)) return path.replace(WSL_SHARE, (_, distro) => `//wsl/${distro.toLowerCase()}`);
  return onWindows ? path.toLowerCase() : path;
}

export const folderName = (folder: string): string => folder.split(/[\\/]/).findLast(Boolean) ?? folder;

export const isInside = (folder: string, path: string): boolean =>
  `${folderKey(path)}/`.startsWith(folderKey(folder).replace(/\/?$/, '/'));

/** A path inside the folder loses that prefix; any other stays whole. */
export function shortPath(folder: string, path: string): string {
  const prefix = folder.replace(/[\\/]+$/, '');
  const isBelow = path.startsWith(prefix) && /^[\\/]./.test(path.slice(prefix.length));
  return isBelow ? path.slice(prefix.length + 1) : path;
}

/** Merely looking at such a path makes Windows log in to that host. */
export const isOnNetwork = (path: string): boolean => path.startsWith('\\\\');

/** Takes an absolute path that an agent named. */
export function requireLocal(folder: string, path: string): string {
  if (isOnNetwork(path) && !isInside(folder, path)) throw new UserError(t`${path} is on another machine.`);
  return path;
}

/** Where a path is once the folder `from` has become `to`. */
export const movePath = (path: string, from: string, to: string): string =>
  isInside(from, path) ? to + path.slice(from.length) : path;

export const isSamePath = (a: string, b: string): boolean => folderKey(a) === folderKey(b);
