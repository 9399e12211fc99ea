import { posix, win32 } from 'node:path';
import type { Env } from '../../platform/env.ts';

/** Where the extension host runs. */
export interface Machine {
  readonly platform: NodeJS.Platform;
  readonly user: string;
  readonly env: Env;
}

/** The WSL distribution that the extension host runs in, if it does. */
export const distroOf = ({ platform, env }: Machine): string | undefined =>
  platform === 'linux' ? env.WSL_DISTRO_NAME : undefined;

/** The editor and HRack need not agree on XDG_RUNTIME_DIR, so both of HRack's choices are listed. */
export function socketPaths({ platform, user, env }: Machine): string[] {
  if (env.HRACK_BRIDGE_SOCKET) return [env.HRACK_BRIDGE_SOCKET];
  if (platform === 'win32')
    return [`\\\\.\\pipe\\hrack-bridge-${user.replace(/[^\w.-]+/g, '_').slice(0, 64)}`];
  return [
    ...under(posix, env.XDG_RUNTIME_DIR, 'hrack/bridge.sock'),
    ...under(posix, env.HOME, '.hrack/bridge.sock'),
  ];
}

/** A development build listens on the same socket but keeps a token of its own. */
export function tokenPaths({ platform, env }: Machine): string[] {
  const path = platform === 'win32' ? win32 : posix;
  if (env.HRACK_USER_DATA_DIR) return under(path, env.HRACK_USER_DATA_DIR, 'bridge.token');
  let appData = env.XDG_CONFIG_HOME || under(path, env.HOME, '.config')[0];
  if (platform === 'darwin') [appData] = under(path, env.HOME, 'Library/Application Support');
  if (platform === 'win32') appData = env.APPDATA;
  return ['HRack', 'HRack Dev'].flatMap((app) => under(path, appData, `${app}/bridge.token`));
}

const WINDOWS_INSTALL = 'Programs/HRack/HRack.exe';

/** Where the `hrack` command may be. A configured path is the only place; a bare name is sought on PATH. */
export function executablePaths(machine: Machine, configured?: string): string[] {
  const { platform, env } = machine;
  const path = platform === 'win32' ? win32 : posix;
  const onPath = (name: string) =>
    (env.PATH ?? env.Path ?? '').split(path.delimiter).flatMap((folder) => under(path, folder, name));

  if (configured?.startsWith('~/')) return under(path, env.HOME ?? env.USERPROFILE, configured.slice(2));
  if (configured) return path.isAbsolute(configured) ? [configured] : onPath(configured);
  if (platform === 'win32')
    return [...onPath('HRack.exe'), ...under(path, env.LOCALAPPDATA, WINDOWS_INSTALL)];
  const installed =
    platform === 'darwin' ? '/Applications/HRack.app/Contents/MacOS/HRack' : '/opt/HRack/hrack';
  return [...windowsPathsFromWsl(machine), ...onPath('hrack'), installed];
}

/** WSL appends the Windows PATH to its own, which gives away the Windows user's local application folder. */
export function windowsPathsFromWsl(machine: Machine): string[] {
  if (!distroOf(machine)) return [];
  const folders = new Set(machine.env.PATH?.match(/\/[^:]*?\/AppData\/Local(?=[/:]|$)/gi));
  return [...folders].flatMap((folder) => under(posix, folder, WINDOWS_INSTALL));
}

/** A relative folder would mean the editor's working directory, which may be anyone's repository. */
const under = (path: typeof posix, folder: string | undefined, file: string): string[] =>
  folder && path.isAbsolute(folder) ? [path.join(folder, file)] : [];
