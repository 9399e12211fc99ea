import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Env, homeIn } from '../../platform/env.ts';
import { isRunning } from '../../platform/tagged-processes.ts';

/** Where the shared 2.x service says that it is. */
export const serviceFileIn = (env: Env): string =>
  join(env.XDG_STATE_HOME || join(homeIn(env), '.local/state'), 'opencode/service.json');

/** A look that starts nothing and loads no client. */
export function isServiceRunning(env: Env): boolean {
  try {
    const { pid } = JSON.parse(readFileSync(serviceFileIn(env), 'utf8'));
    return pid > 0 && isRunning(pid);
  } catch {
    return false;
  }
}
