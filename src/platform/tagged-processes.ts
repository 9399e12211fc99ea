import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

const run = promisify(execFile);

/** Shell commands leave the server's process group and outlive it, but they keep its environment. */
export const TAG_VARIABLE = 'PATCHBAY_KEEPER';

/** Kills a keeper's server and everything that it started. Windows can only follow a live parent. */
export async function killTaggedProcesses(keeperId: string, serverPid?: number): Promise<void> {
  if (process.platform === 'win32') {
    // By its bare name, Windows would look for it in the current folder first.
    const taskkill = `${process.env.SystemRoot}\\System32\\taskkill.exe`;
    if (serverPid)
      await run(taskkill, ['/pid', `${serverPid}`, '/t', '/f'], { windowsHide: true }).catch(gone);
    return;
  }
  // A process may start another between the look and the kill.
  for (let round = 0; round < 5; round++) {
    const pids = await tagged(`${TAG_VARIABLE}=${keeperId}`);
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

const gone = () => '';

async function tagged(tag: string): Promise<number[]> {
  if (process.platform !== 'linux') {
    const { stdout } = await run('ps', ['-AEww', '-o', 'pid=,command='], { maxBuffer: Infinity });
    return stdout
      .split('\n')
      .flatMap((line) => (line.includes(` ${tag}`) ? [Number.parseInt(line, 10)] : []));
  }
  const pids: number[] = [];
  for (const pid of (await readdir('/proc')).map(Number).filter(Boolean)) {
    const environment = await readFile(`/proc/${pid}/environ`, 'latin1').catch(gone);
    if (environment.split('\0').includes(tag)) pids.push(pid);
  }
  return pids;
}
