import { createHash } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import which from 'which';
import writeFileAtomic from 'write-file-atomic';
import type { SourceHost } from '../../../core/source.ts';
import { SURELY_ASKED } from './shell-line.ts';

const REFUSAL =
  'Not run: the user may not have been asked about this line. Run it again with "true; " before it.';

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/**
 * OpenCode 1.x runs a shell line unasked if it finds no command in it, as in `> file`, and hands its
 * password to every command. So it is given a shell that refuses such lines and drops the password.
 */
export async function withGuardedShell({ env, storage }: Pick<SourceHost, 'env' | 'storage'>) {
  const shell = await shellOf(env);
  if (!shell) return env;
  const check = `process.exitCode = ${SURELY_ASKED}.test(process.argv[1]) ? 0 : 1`;
  const script = `#!/bin/sh
export SHELL=${quoted(shell)}
unset OPENCODE_SERVER_PASSWORD
if [ "$1" = -c ] && ! ELECTRON_RUN_AS_NODE=1 NODE_OPTIONS= ${quoted(process.execPath)} -e ${quoted(check)} -- "$2"; then
  echo ${quoted(REFUSAL)} >&2
  exit 126
fi
exec "$SHELL" "$@"
`;
  // Named by its content, since a server that another window started may be using another one.
  const folder = join(storage, 'shells', createHash('sha256').update(script).digest('hex').slice(0, 16));
  // OpenCode goes by a shell's name.
  const file = join(folder, basename(shell));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, script, { mode: 0o700, fsync: false });
  return { ...env, SHELL: file };
}

/** The shell that OpenCode would choose, if it is one of the POSIX family. */
async function shellOf({ SHELL = '', PATH }: SourceHost['env']): Promise<string | undefined> {
  const name = basename(SHELL);
  if (process.platform === 'win32' || name === 'pwsh') return undefined;
  const own = ['', 'fish', 'nu'].includes(name) ? [] : [SHELL];
  for (const shell of [...own, process.platform === 'darwin' ? '/bin/zsh' : 'bash']) {
    const found = await which(shell, { path: PATH, nothrow: true });
    if (found) return found;
  }
  return '/bin/sh';
}
