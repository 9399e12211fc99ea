import { execFile } from 'node:child_process';
import { basename, dirname } from 'node:path';
import { promisify } from 'node:util';
import { t } from '../core/l10n.ts';
import { type Bytes, isUtf8, toBytes } from './bytes.ts';
import { restoreEncoding } from './encoding.ts';
import { BYTES_LOST, type Change } from './recover.ts';

export type ReadStaged = (path: string) => Promise<Bytes | undefined>;

/** A file as git's index has it. Undefined without git, outside a repository and for an untracked file. */
export const readStaged: ReadStaged = (path) =>
  promisify(execFile)(
    'git',
    ['-C', dirname(path), '-c', 'core.fsmonitor=false', 'cat-file', 'blob', `:./${basename(path)}`],
    { encoding: 'buffer', maxBuffer: 8 * 2 ** 20, timeout: 10_000, windowsHide: true },
  ).then(
    ({ stdout }) => toBytes(stdout),
    () => undefined,
  );

/** Fills in from git what OpenCode destroyed in a file that Patchbay had not seen. */
export async function withStagedBytes(change: Change, read: ReadStaged): Promise<Change> {
  const { path, before, after, caveat } = change;
  if (before === undefined && after === null) {
    const staged = await read(path);
    const older = t`It comes back as git has it, without changes that were not staged.`;
    return staged === undefined ? change : { ...change, before: staged, caveat: older };
  }
  if (!before || caveat !== BYTES_LOST) return change;
  const staged = await read(path);
  const restored = staged === undefined || isUtf8(staged) ? undefined : restoreEncoding(staged, before);
  return restored === undefined
    ? change
    : { ...change, before: restored, caveat: t`Its text outside ASCII is taken from git.` };
}
