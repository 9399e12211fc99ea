import { spawn } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { excerpt } from '../common/text.ts';
import type { Env } from '../platform/env.ts';
import { TAG_VARIABLE } from '../platform/tagged-processes.ts';

export interface Installation {
  /** The folder of the package or the extension. */
  readonly root: string;
  readonly home: string;
  readonly env: Env;
  /** Undefined leaves the engine in the language that an editor last gave. */
  readonly language?: string;
}

/** A client that an agent runs has that agent's tag, and whatever inherited it would be killed with the agent. */
export const withoutTag = (env: Env): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value === undefined || name === TAG_VARIABLE ? [] : [[name, value]],
    ),
  );

/** Starts an engine on this process's own runtime. Resolves once it listens, or has given way to another. */
export async function launchEngine({ root, home, env, language }: Installation): Promise<void> {
  const failure = (cause: string) =>
    new UserError(t`Patchbay’s engine could not start in ${home}. ${cause}`, 'show-log');
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw failure(messageOf(error));
  }
  const child = spawn(
    process.execPath,
    [join(root, 'dist/engine.cjs'), home, ...(language ? [language] : [])],
    {
      cwd: home,
      env: { ...withoutTag(env), ELECTRON_RUN_AS_NODE: '1' },
      detached: true,
      windowsHide: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    },
  );
  const { promise, resolve, reject } = Promise.withResolvers<unknown>();
  let said = '';
  child.stdout.once('data', resolve);
  child.stderr.on('data', (chunk) => {
    said += chunk;
  });
  child.on('error', (error) => reject(failure(error.message)));
  child.on('close', (code) => (code ? reject(failure(excerpt(said, 500))) : resolve(undefined)));
  try {
    await promise;
  } finally {
    child.stdout.destroy();
    child.stderr.destroy();
    child.unref();
  }
}
