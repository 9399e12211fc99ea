import { userInfo } from 'node:os';
import type { Env } from '../../platform/env.ts';
import { hasCode } from './errors.ts';
import type { Machine } from './install-paths.ts';
import { type HrackOptions, selectTransport } from './select-transport.ts';

/** Only the name of the pipe on Windows depends on the user. */
export const machineOf = (env: Env, platform = process.platform): Machine => ({
  platform,
  env,
  user: platform === 'win32' ? userInfo().username : '',
});

/** A look that starts nothing. Where only HRack's own command could tell, or a setting is wrong, it is true. */
export const mayHrackBeRunning = (options: HrackOptions, env: Env): Promise<boolean> =>
  selectTransport(options, machineOf(env)).then(
    () => true,
    (error) => !hasCode(error, 'not-running'),
  );
