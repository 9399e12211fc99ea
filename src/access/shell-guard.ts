import { mkdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import which from 'which';
import { shellQuoted } from '../common/text.ts';
import { writeAtomic } from '../platform/atomic-write.ts';
import type { Env } from '../platform/env.ts';
import { fileNameOf } from '../platform/file-name.ts';
import { SURELY_ASKED } from './shell-line.ts';

interface Host {
  readonly env: Env;
  readonly storage: string;
}

const REFUSAL =
  'Not run: the user may not have been asked about this line. Run it again with "true; " before it.';

/** OpenCode runs a line unasked if it finds no command in it: `> file` on 1.x, `cd . > file` on both. */
function endIfUnasked(line: string): string {
  const check = `process.exitCode = ${SURELY_ASKED}.test(process.argv[1]) ? 0 : 1`;
  return `if ! ELECTRON_RUN_AS_NODE=1 NODE_OPTIONS= ${shellQuoted(process.execPath)} -e ${shellQuoted(check)} -- "${line}"; then
  echo ${shellQuoted(REFUSAL)} >&2
  exit 126
fi`;
}

/** The environment for an OpenCode that Patchbay starts. Its shell also drops the password, which 1.x hands on. */
export async function withGuardedShell({ env, storage }: Host): Promise<Env> {
  const shell = await shellOf(env);
  if (!shell) return env;
  const script = `#!/bin/sh
export SHELL=${shellQuoted(shell)}
unset OPENCODE_SERVER_PASSWORD
[ "$1" != -c ] || ${endIfUnasked('$2')}
exec "$SHELL" "$@"
`;
  // OpenCode goes by a shell's name.
  return { ...env, SHELL: await install(storage, basename(shell), script) };
}

/** The environment for one session's commands on the shared service, which chooses the shell itself. */
export async function withGuardedStartUp({ env, storage }: Host): Promise<Env> {
  const restore = (name: string) =>
    env[name] ? `export ${name}=${shellQuoted(env[name])}` : `unset ${name}`;
  const script = `${restore('BASH_ENV')}
${restore('ZDOTDIR')}
${endIfUnasked('$BASH_EXECUTION_STRING$ZSH_EXECUTION_STRING')}
if [ -n "$ZSH_VERSION" ]; then
  [ ! -r "\${ZDOTDIR:-$HOME}/.zshenv" ] || . "\${ZDOTDIR:-$HOME}/.zshenv"
else
  [ ! -r "$BASH_ENV" ] || . "$BASH_ENV"
fi
`;
  const file = await install(storage, '.zshenv', script);
  // Bash expands this path, and skips the file if it takes itself for the first shell of an SSH login.
  return { ...env, BASH_ENV: file.replace(/[$`\\]/g, '\\$&'), SHLVL: '1', ZDOTDIR: dirname(file) };
}

async function install(storage: string, name: string, script: string): Promise<string> {
  // Named by its content, since a running server may still use an earlier one.
  const folder = join(storage, 'shells', fileNameOf(script));
  const file = join(folder, name);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeAtomic(file, script, { mode: 0o700 });
  return file;
}

/** The shell that OpenCode would choose, if it is one of the POSIX family. */
async function shellOf({ SHELL = '', PATH }: Env): Promise<string | undefined> {
  const name = basename(SHELL);
  if (process.platform === 'win32' || name === 'pwsh') return undefined;
  const own = ['', 'fish', 'nu'].includes(name) ? [] : [SHELL];
  for (const shell of [...own, process.platform === 'darwin' ? '/bin/zsh' : 'bash']) {
    const found = await which(shell, { path: PATH, nothrow: true });
    if (found) return found;
  }
  return '/bin/sh';
}
