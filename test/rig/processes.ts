import { execFileSync } from 'node:child_process';
import type { Sandbox } from './sandbox.ts';

export interface Process {
  pid: number;
  command: string;
}

/** The live processes that were started with this sandbox's home, however they were orphaned. */
export function processesOf({ home }: Sandbox): Process[] {
  const list = (flags: string) => {
    const lines = execFileSync('ps', [flags, '-o', 'pid=,command='], { encoding: 'utf8', maxBuffer: 1e9 });
    return lines
      .split('\n')
      .map((line) => ({ pid: Number.parseInt(line, 10), command: line.replace(/^\s*\d+ /, '') }));
  };
  const ours = list('axeww').filter(({ command }) => `${command} `.includes(` HOME=${home} `));
  return list('axww').filter(({ pid }) => ours.some((each) => each.pid === pid));
}

export function kill(processes: readonly Process[], signal: NodeJS.Signals = 'SIGKILL'): void {
  for (const { pid } of processes) {
    try {
      process.kill(pid, signal);
    } catch {
      // It ended by itself.
    }
  }
}
