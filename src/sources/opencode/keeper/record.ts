import { join } from 'node:path';

/** What a keeper writes, for the user's eyes only, to claim its place. It empties the file as it ends. */
export interface KeeperRecord {
  readonly version: 1;
  /** Tags every process under this keeper. */
  readonly id: string;
  readonly pid: number;
  /** A window holds the server by keeping a connection to this loopback port open. */
  readonly port: number;
  /** The window says the first and the keeper answers with the second, as a stale port can be anyone's. */
  readonly challenge: string;
  readonly password: string;
}

/** The keeper's second and last line to a window. */
export type Greeting = { readonly url: string } | { readonly error: string };

/** Each keeper claims the number after that of the last one, so of two rivals only one can win. */
export const recordPath = (folder: string, number: number): string => join(folder, `${number}.json`);
