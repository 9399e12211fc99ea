import { type ChildProcess, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { Env } from '../../../platform/env.ts';
import { homeIn } from '../../../platform/env.ts';
import { diagnostic } from '../diagnostic.ts';
import { ErrorOutput } from '../error-output.ts';
import { forOpenCode } from './program.ts';

const START_MS = 60_000;
/** A service that ends without failing has lost to a rival, which should then appear this soon. */
const RIVAL_MS = 10_000;

/** The server could not be started. A task can then run as a process of its own. */
export class StartError extends UserError {
  constructor(cause: string) {
    super(t`OpenCode’s server did not start. ${diagnostic(cause)}`, 'retry-connection', 'diagnose');
  }
}

interface Watch<T> {
  find(): Promise<T | undefined>;
  /** What the process has printed, for an error. */
  output(): Promise<string>;
}

/** Waits until `find` sees the server that this process is to be. */
export async function untilListening<T>(child: ChildProcess, { find, output }: Watch<T>): Promise<T> {
  let deadline = Date.now() + START_MS;
  let cause = t`It never began to listen.`;
  child.on('error', (error) => {
    cause = error.message;
    deadline = 0;
  });
  child.on('close', (code, signal) => {
    cause = t`It ended with ${signal ?? t`exit code ${code}`}.`;
    deadline = Math.min(deadline, code === 0 ? Date.now() + RIVAL_MS : 0);
  });
  child.unref();
  do {
    await sleep(15);
    const found = await find();
    if (found) return found;
  } while (Date.now() < deadline);
  throw new StartError(`${cause} ${await output()}`);
}

/** Starts the shared 2.x service, which outlives the engine. */
export function launchService<T>(program: string, env: Env, find: Watch<T>['find']): Promise<T> {
  const child = spawn(program, ['serve', '--service'], {
    cwd: homeIn(env),
    env: forOpenCode(env),
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const output = new ErrorOutput();
  child.stderr.setEncoding('utf8').on('data', (chunk) => output.write(chunk));
  return untilListening(child, { find, output: async () => output.end() }).finally(() =>
    child.stderr.destroy(),
  );
}
