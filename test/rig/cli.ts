import { join } from 'node:path';
import { execa, type Options } from 'execa';
import { PROJECT_ROOT, type Sandbox } from './sandbox.ts';

export const cliScript = (root = PROJECT_ROOT): string => join(root, 'dist/cli.cjs');

/** The built `patchbay` command, on a sandbox's machine. */
export function cliOn(sandbox: Sandbox, cwd: string, { node = process.execPath, root = PROJECT_ROOT } = {}) {
  const run = (args: string[], options: Options = {}) =>
    execa(node, [cliScript(root), ...args], {
      cwd,
      env: sandbox.env,
      extendEnv: false,
      reject: false,
      ...options,
    });
  return {
    run,
    async json(...args: string[]) {
      const { stdout, stderr } = await run([...args, '--json']);
      if (!stdout) throw new Error(`${stderr}`);
      return JSON.parse(`${stdout}`);
    },
  };
}
