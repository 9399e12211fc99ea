import { join, resolve } from 'node:path';
import envPaths from 'env-paths';

/** The folder that holds the engine's data. */
export const defaultHome = (): string =>
  resolve(process.env.PATCHBAY_HOME || envPaths('patchbay', { suffix: '' }).data);

/** What a client may find in that folder while no engine runs. */
export const homePaths = (home: string) => ({
  run: join(home, 'run'),
  log: join(home, 'engine.log'),
  settings: join(home, 'settings.json'),
  secrets: join(home, 'secrets.json'),
  /** Exists while the engine's own OpenCode server may be running. */
  server: join(home, 'server.json'),
  /** Exists while any task is queued or running. */
  unfinished: join(home, 'unfinished'),
});
