import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { distroOf, type Machine } from './install-paths.ts';
import type { Runtime } from './protocol.ts';

const WSL_SHARE = /^[\\/]{2}wsl(?:\$|\.localhost)[\\/]([^\\/]+)(.*)$/i;
const DRIVE = /^([a-z]):([\\/].*)?$/i;
const MOUNTED_DRIVE = /^\/mnt\/([a-z])(\/.*)?$/;

const slashes = (path: string) => path.replaceAll('\\', '/');
const sameDistro = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** A tab's folder, spelled for the machine that the extension host runs on. */
export function localFolder(workspace: string, runtime: Runtime, machine: Machine): string {
  const onWindows = runtime.kind === 'wsl' ? toWindows(workspace, runtime.distro) : workspace;
  const distro = distroOf(machine);
  // Another distribution's folder keeps its share name: its Linux path would name a different folder here.
  return distro ? (toWsl(onWindows, distro) ?? onWindows) : onWindows;
}

/** A folder of this machine, spelled for the installation that is to work in it. */
export function workspaceFor(folder: string, runtime: Runtime, machine: Machine): string {
  if (runtime.kind === 'host' && runtime.platform !== 'windows') return folder;
  const distro = distroOf(machine);
  const onWindows = distro ? toWindows(folder, distro) : folder;
  if (runtime.kind === 'host') return onWindows;
  // HRack translates a drive path itself, and knows where the distribution mounts it.
  const workspace = DRIVE.test(onWindows) ? onWindows : toWsl(onWindows, runtime.distro);
  if (workspace) return workspace;
  throw new UserError(
    t`OpenCode in WSL ${runtime.distro} cannot open ${folder}. Choose another installation.`,
  );
}

function toWindows(path: string, distro: string): string {
  const [, drive, rest = '/'] = MOUNTED_DRIVE.exec(path) ?? [];
  return (drive ? `${drive.toUpperCase()}:${rest}` : `//wsl.localhost/${distro}${path}`).replaceAll(
    '/',
    '\\',
  );
}

function toWsl(path: string, distro: string): string | undefined {
  const [, drive, onDrive = ''] = DRIVE.exec(path) ?? [];
  if (drive) return `/mnt/${drive.toLowerCase()}${slashes(onDrive)}`;
  const [, owner, inShare] = WSL_SHARE.exec(path) ?? [];
  if (owner) return sameDistro(owner, distro) ? slashes(inShare || '/') : undefined;
  return path.startsWith('/') ? path : undefined;
}
