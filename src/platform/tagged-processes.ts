import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

const run = promisify(execFile);

/** Shell commands leave a server's process group and outlive it, but they keep its environment. */
export const TAG_VARIABLE = 'PATCHBAY_TAG';

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Process ids are given out again, so the tag has to fit too. Windows does not show a process's environment. */
export async function isTaggedProcess(tag: string, pid: number): Promise<boolean> {
  return isRunning(pid) && (process.platform === 'win32' || (await pidsTagged(tag)).includes(pid));
}

/** Kills a server and everything that it started. Windows can only follow a live parent. */
export async function killTaggedProcesses(tag: string, serverPid?: number): Promise<void> {
  if (process.platform === 'win32') {
    // By its bare name, Windows would look for it in the current folder first.
    const taskkill = `${process.env.SystemRoot}\\System32\\taskkill.exe`;
    if (serverPid && isRunning(serverPid))
      await run(taskkill, ['/pid', `${serverPid}`, '/t', '/f'], { windowsHide: true });
    return;
  }
  // A process may start another between the look and the kill.
  for (let round = 0; round < 5; round++) {
    const pids = await pidsTagged(tag);
    if (pids.length === 0) return;
    for (const pid of pids) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It ended by itself.
      }
    }
  }
}

async function pidsTagged(tag: string): Promise<number[]> {
  const entry = `${TAG_VARIABLE}=${tag}`;
  if (process.platform !== 'linux') {
    const { stdout } = await run('ps', ['-AEww', '-o', 'pid=,command='], { maxBuffer: Infinity });
    return stdout
      .split('\n')
      .flatMap((line) => (line.includes(` ${entry}`) ? [Number.parseInt(line, 10)] : []));
  }
  const pids: number[] = [];
  for (const pid of (await readdir('/proc')).map(Number).filter(Boolean)) {
    // Another user's process cannot be read, and neither can one that has just ended.
    const environment = await readFile(`/proc/${pid}/environ`, 'latin1').catch(() => '');
    if (environment.split('\0').includes(entry)) pids.push(pid);
  }
  return pids;
}
