import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { Env } from '../../../platform/env.ts';
import { diagnostic } from '../diagnostic.ts';
import { ErrorOutput } from '../error-output.ts';
import type { Endpoint } from './endpoint.ts';

export const START_MS = 60_000;
/** A process that ends without failing has lost to a rival, which should then appear this soon. */
const RIVAL_MS = 10_000;

export const startError = (cause: string): UserError =>
  new UserError(t`OpenCode’s server did not start. ${diagnostic(cause)}`, 'retry-connection', 'diagnose');

/** Starts a process that outlives this window, and waits until `find` sees the server. */
export async function launch(
  program: string,
  args: readonly string[],
  options: { cwd: string; env: Env },
  find: () => Promise<Endpoint | undefined>,
): Promise<Endpoint> {
  const child = spawn(program, args, {
    ...options,
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let deadline = Date.now() + START_MS;
  let cause = t`It never began to listen.`;
  const output = new ErrorOutput();
  child.stderr.setEncoding('utf8').on('data', (chunk) => output.write(chunk));
  child.on('error', (error) => {
    cause = error.message;
    deadline = 0;
  });
  child.on('close', (code, signal) => {
    cause = t`It ended with ${signal ?? t`exit code ${code}`}.`;
    deadline = Math.min(deadline, code === 0 ? Date.now() + RIVAL_MS : 0);
  });
  child.unref();

  try {
    do {
      await sleep(25);
      const endpoint = await find();
      if (endpoint) return endpoint;
    } while (Date.now() < deadline);
    throw startError(`${cause} ${output.end()}`);
  } finally {
    child.stderr.destroy();
  }
}
