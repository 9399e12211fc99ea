import { spawn } from 'node:child_process';
import xterm from '@xterm/headless';
import { vi } from 'vitest';
import { OPENCODE, type Sandbox } from './sandbox.ts';

const ROWS = 40;

/** Runs a program in a terminal of a usable size, joined to this process's pipes. */
const IN_TERMINAL = `
import os, pty, sys
pty.spawn(['sh', '-c', 'stty rows ${ROWS} cols 160; exec "$0"', sys.argv[1]])
`;

/** Opens the real 2.x terminal interface and submits a script. Returns a reader of its screen, which can submit more. */
export async function typeInTerminal(sandbox: Sandbox, folder: string, script: string) {
  const env = { ...sandbox.env, TERM: 'xterm-256color', PWD: folder };
  const program = spawn('python3', ['-c', IN_TERMINAL, OPENCODE[2]], { cwd: folder, env });
  const terminal = new xterm.Terminal({ rows: ROWS, cols: 160, allowProposedApi: true });
  program.stdout.on('data', (chunk) => terminal.write(chunk));
  function screen(): string {
    const { active } = terminal.buffer;
    return Array.from({ length: ROWS }, (_, row) =>
      active.getLine(active.baseY + row)?.translateToString(true),
    ).join('\n');
  }
  const press = (keys: string) => void program.stdin.write(keys);
  async function submit(text: string): Promise<void> {
    const pasted = () => screen().match(/b64|Pasted/g)?.length ?? 0;
    const before = pasted();
    press(`\x1b[200~${text}\x1b[201~`);
    await vi.waitUntil(() => pasted() > before, 30_000);
    press('\r');
  }
  await vi.waitUntil(() => screen().includes('Scripted'), 60_000);
  await submit(script);
  return Object.assign(screen, { submit, press });
}
