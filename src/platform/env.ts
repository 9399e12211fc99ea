import { homedir } from 'node:os';

export type Env = Readonly<Record<string, string | undefined>>;

export const homeIn = (env: Env): string =>
  (process.platform === 'win32' ? env.USERPROFILE : env.HOME) ?? homedir();
