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
