import { spawn } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { vi } from 'vitest';
import { OPENCODE, type Sandbox } from './sandbox.ts';

/** Runs a program in a terminal of a usable size, joined to this process's pipes. */
const IN_TERMINAL = `
import os, pty, sys
pty.spawn(['sh', '-c', 'stty rows 40 cols 160; exec "$0"', sys.argv[1]])
`;

/** Opens the real 2.x terminal interface and submits a script. Returns a reader of all that it has shown. */
export async function typeInTerminal(
  sandbox: Sandbox,
  folder: string,
  script: string,
): Promise<() => string> {
  const env = { ...sandbox.env, TERM: 'xterm-256color', PWD: folder };
  const terminal = spawn('python3', ['-c', IN_TERMINAL, OPENCODE[2]], { cwd: folder, env });
  let screen = '';
  terminal.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  const shown = () => stripVTControlCharacters(screen);
  await vi.waitUntil(() => shown().includes('Scripted'), 60_000);
  terminal.stdin.write(`\x1b[200~${script}\x1b[201~`);
  await vi.waitUntil(() => /b64|Pasted/.test(shown()), 30_000);
  terminal.stdin.write('\r');
  return shown;
}
