import { readdir } from 'node:fs/promises';
import path from 'node:path';
import which from 'which';
import { UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { Env } from '../../../platform/env.ts';
import { homeIn } from '../../../platform/env.ts';
import { diagnostic } from '../diagnostic.ts';
import type { Generation } from '../server.ts';
import { generationOf } from './version.ts';

export interface Program {
  readonly path: string;
  readonly version: string;
  readonly generation: Generation;
}

/** Left in, this would make every Electron program that an agent starts run as plain Node. */
export const forOpenCode = (env: Env): Env => ({ ...env, ELECTRON_RUN_AS_NODE: undefined });

export async function findProgram(setting: string | undefined, env: Env): Promise<Program> {
  const file = await findFile(setting, env);
  const { execa } = await import('execa');
  const options = {
    env: forOpenCode(env),
    extendEnv: false,
    stdin: 'ignore',
    timeout: 30_000,
    reject: false,
  } as const;
  const result = await execa(file, ['--version'], options);
  if (result.failed) {
    const cause = diagnostic(`${result.shortMessage} ${result.stderr ?? ''}`, env).slice(0, 500);
    throw new UserError(
      t`OpenCode at ${file} does not run. ${cause}`,
      'set-opencode-path',
      'install-opencode',
    );
  }
  return {
    path: file,
    version: result.stdout,
    generation: generationOf(result.stdout, file, 'set-opencode-path'),
  };
}

async function findFile(setting: string | undefined, env: Env): Promise<string> {
  const named = setting?.replace(/^~(?=[\\/])/, () => homeIn(env)) || 'opencode';
  const isBare = path.basename(named) === named;
  if (!isBare && !path.isAbsolute(named))
    throw new UserError(t`The OpenCode path “${named}” must be absolute.`, 'set-opencode-path');

  const places = isBare ? await placesToLook(env) : [path.dirname(named)];
  for (const place of places) {
    for (const candidate of executablesFor(path.resolve(place, named), process.platform)) {
      if (await which(candidate, { nothrow: true })) return candidate;
    }
  }
  if (!isBare)
    throw new UserError(
      t`There is no program at ${named}, the OpenCode path in the settings.`,
      'set-opencode-path',
    );
  throw new UserError(
    t`OpenCode was not found. Looked for “${named}” in: ${places.map((place) => place.replace(homeIn(env), '~')).join(', ')}.`,
    'install-opencode',
    'set-opencode-path',
  );
}

/** On Windows npm puts only shims on PATH. They need a shell, so the program behind them is used. */
export function executablesFor(file: string, platform: NodeJS.Platform): string[] {
  if (platform !== 'win32' || /\.exe$/i.test(file)) return [file];
  const behindShim = (name: string) =>
    path.win32.join(file, '..', 'node_modules', name, 'bin', 'opencode.exe');
  return [`${file.replace(/\.(cmd|ps1)$/i, '')}.exe`, behindShim('@opencode/cli'), behindShim('opencode-ai')];
}

/** PATH, then where installers put it: an editor started from a dock has not read the shell's profile. */
async function placesToLook(env: Env): Promise<string[]> {
  const home = (...parts: string[]) => path.join(homeIn(env), ...parts);
  const onPath = (env.PATH ?? env.Path ?? '').split(path.delimiter);
  const installers = ['.opencode/bin', '.local/bin', 'bin', '.bun/bin', '.npm-global/bin'].map((place) =>
    home(place),
  );
  const system =
    process.platform === 'win32'
      ? [path.join(env.APPDATA ?? home('AppData/Roaming'), 'npm'), home('scoop/shims')]
      : [
          ...[
            '.volta/bin',
            '.local/share/pnpm',
            'Library/pnpm',
            '.local/share/mise/shims',
            '.asdf/shims',
          ].map((place) => home(place)),
          ...(await perNodeVersion(path.join(env.NVM_DIR ?? home('.nvm'), 'versions/node'), 'bin')),
          ...(await perNodeVersion(home('.local/share/fnm/node-versions'), 'installation/bin')),
          ...['/opt/homebrew/bin', '/usr/local/bin', '/home/linuxbrew/.linuxbrew/bin'],
        ];
  // A relative entry would run a program out of whatever folder is current.
  return [...new Set([...onPath, ...installers, ...system])].filter((place) => path.isAbsolute(place));
}

async function perNodeVersion(versions: string, bin: string): Promise<string[]> {
  const names = await readdir(versions).catch(() => []);
  const newestFirst = names.toSorted((a, b) => b.localeCompare(a, 'en', { numeric: true }));
  return newestFirst.map((name) => path.join(versions, name, bin));
}
