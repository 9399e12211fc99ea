import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, describe, expect, test } from 'vitest';
import which from 'which';
import { withGuardedStartUp } from '../../src/access/shell-guard.ts';
import { SURELY_ASKED } from '../../src/access/shell-line.ts';
import { createSandbox } from '../rig/sandbox.ts';
import { ORDINARY, WITHOUT_COMMAND } from './shell-lines.ts';

test('the guard takes ordinary lines, and none that lacks a command', () => {
  expect([...ORDINARY, 'cd ../other'].filter((line) => !SURELY_ASKED.test(line))).toEqual([]);
  expect(WITHOUT_COMMAND.filter((line) => SURELY_ASKED.test(line))).toEqual([]);
});

for (const shell of ['bash', 'zsh'])
  describe.runIf(which.sync(shell, { nothrow: true }))(`the start-up file in ${shell}`, () => {
    const sandbox = createSandbox();
    afterAll(sandbox.remove);

    async function run(line, more = {}) {
      const storage = sandbox.folder("it's `my` $storage");
      const own = { PATH: sandbox.env.PATH, HOME: sandbox.home, ...more };
      const env = await withGuardedStartUp({ env: own, storage });
      const options = { cwd: sandbox.root, env, extendEnv: false, stdin: 'ignore', reject: false };
      return execa(shell, ['-c', line], options);
    }

    test.each([{}, { SSH_CLIENT: '127.0.0.1 22 22' }])(
      'refuses a line without a command, given %j',
      async (env) => {
        const refusal = { exitCode: 126, stderr: expect.stringContaining('Not run') };
        expect(await run('cd . > made', env)).toMatchObject(refusal);
        expect(existsSync(join(sandbox.root, 'made'))).toBe(false);
      },
    );

    test('leaves no trace for the command, or for the shells that it starts', async () => {
      const line = `${shell} -c 'cd . > nested' && echo "[$BASH_ENV$ZDOTDIR]"`;
      expect(await run(line)).toMatchObject({ exitCode: 0, stdout: '[]' });
    });

    test('reads the user’s own start-up file', async () => {
      const file = sandbox.write('home/.zshenv', 'GREETING=hello');
      const own = shell === 'bash' ? { BASH_ENV: file } : {};
      expect((await run('echo $GREETING', own)).stdout).toBe('hello');
    });
  });
