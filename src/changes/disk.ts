import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { type Content, toBytes } from './bytes.ts';

const LIMIT_MB = 8;

/** A file as it was at one moment. */
export interface FileVersion {
  readonly content: Content;
  readonly mode?: number;
  /** When the file was last touched, and when it was made, as far as its file system tells. */
  readonly changedAt?: number;
  readonly bornAt?: number;
}

/**
 * Synchronous, to be ahead of an agent that is about to write. Gives `known` back if that is current. File
 * times move in ticks, so they tell that alone only of a version that `isSettled`.
 */
export function readVersion(path: string, known?: FileVersion, isSettled = false): FileVersion {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return known?.content === null ? known : { content: null };
  if (isSettled && known?.changedAt === stats.ctimeMs) return known;
  if (!stats.isFile()) throw new UserError(t`${basename(path)} is not a regular file.`);
  if (stats.size > LIMIT_MB * 2 ** 20)
    throw new UserError(t`${basename(path)} is over the limit of ${LIMIT_MB} MB.`);
  const content = toBytes(readFileSync(path));
  // Asked again, or bytes that were written in between would pass for old ones.
  const changedAt = statSync(path).ctimeMs;
  if (known?.changedAt === changedAt && known.content === content) return known;
  return { content, mode: stats.mode & 0o777, changedAt, bornAt: stats.birthtimeMs };
}
