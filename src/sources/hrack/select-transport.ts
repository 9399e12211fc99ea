import { access, constants } from 'node:fs/promises';
import { t } from '../../common/l10n.ts';
import type { BridgeTransport } from './client.ts';
import { BridgeError, notRunning } from './errors.ts';
import { executablePaths, type Machine, windowsPathsFromWsl } from './install-paths.ts';
import { findSocket, SocketTransport } from './socket.ts';

export interface HrackOptions {
  path(): string | undefined;
  transport(): 'auto' | 'cli' | 'socket';
}

/** The way to HRack that the settings and the machine call for. Starts no process. */
export async function selectTransport(options: HrackOptions, machine: Machine): Promise<BridgeTransport> {
  const wanted = options.transport();
  const path = options.path();
  if (wanted === 'cli' || (wanted === 'auto' && path))
    return cliAt(await requireExecutable(machine, path), machine);

  const socket = await findSocket(machine);
  if (socket) return new SocketTransport(socket, machine);
  // HRack's pipe is on the Windows side, where only a Windows program can reach it.
  const acrossWsl = wanted === 'auto' && (await firstExecutable(windowsPathsFromWsl(machine)));
  if (acrossWsl) return cliAt(acrossWsl, machine);
  throw notRunning();
}

async function cliAt(executable: string, machine: Machine): Promise<BridgeTransport> {
  const { CliTransport } = await import('./cli.ts');
  return new CliTransport(executable, machine);
}

async function requireExecutable(machine: Machine, configured?: string): Promise<string> {
  const refuse = (message: string) =>
    new BridgeError('bad-executable', message, 'set-hrack-path', 'diagnose');
  if (configured && /\.(cmd|bat)$/i.test(configured))
    throw refuse(
      t`${configured} would pass messages through cmd.exe, which alters them. Name HRack.exe itself.`,
    );
  const found = await firstExecutable(executablePaths(machine, configured));
  if (found) return found;
  throw refuse(
    configured
      ? t`patchbay.hrack.path is ${configured}, but no program is there.`
      : t`The hrack command is neither on PATH nor in HRack's usual folder.`,
  );
}

async function firstExecutable(places: readonly string[]): Promise<string | undefined> {
  for (const place of places) {
    const isExecutable = await access(place, constants.X_OK).then(
      () => true,
      () => false,
    );
    if (isExecutable) return place;
  }
  return undefined;
}
