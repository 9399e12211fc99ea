import { execFile } from 'node:child_process';
import { basename, dirname } from 'node:path';
import { promisify } from 'node:util';
import { t } from '../common/l10n.ts';
import { type Bytes, toBytes } from './bytes.ts';
import type { Change } from './reconstruct-edit.ts';

/** A file as git's index has it. Undefined without git, outside a repository and for an untracked file. */
export const readStaged = (path: string): Promise<Bytes | undefined> =>
  promisify(execFile)(
    'git',
    ['-C', dirname(path), '-c', 'core.fsmonitor=false', 'cat-file', 'blob', `:./${basename(path)}`],
    { encoding: 'buffer', maxBuffer: 8 * 2 ** 20, timeout: 10_000, windowsHide: true },
  ).then(
    ({ stdout }) => toBytes(stdout),
    () => undefined,
  );

/** A file that was deleted before Patchbay could look is better back in an older version than not at all. */
export async function withStagedCopy(change: Change, read: typeof readStaged): Promise<Change> {
  const staged = change.before === undefined && change.after === null ? await read(change.path) : undefined;
  const caveat = t`It comes back as git has it, without changes that were not staged.`;
  return staged === undefined ? change : { ...change, before: staged, caveat };
}
