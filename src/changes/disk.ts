import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { t } from '../core/l10n.ts';
import { Problem } from '../core/problem.ts';
import { type Content, toBuffer, toBytes } from './bytes.ts';

const LIMIT_MB = 8;

/** A file as it was at one moment. */
export interface Version {
  readonly content: Content;
  readonly mode?: number;
  /** When the file was last touched, and when it was made, as far as its file system tells. */
  readonly changedAt?: number;
  readonly bornAt?: number;
}

/** Synchronous, to be ahead of an agent that is about to write. Gives `known` back if that is current. */
export function readVersion(path: string, known?: Version): Version {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return known?.content === null ? known : { content: null };
  if (!stats.isFile()) throw new Problem(t`${basename(path)} is not a regular file.`);
  if (stats.size > LIMIT_MB * 2 ** 20)
    throw new Problem(t`${basename(path)} is over the limit of ${LIMIT_MB} MB.`);
  const content = toBytes(readFileSync(path));
  // Asked again, or bytes that were written in between would pass for old ones.
  const changedAt = statSync(path).ctimeMs;
  if (known?.changedAt === changedAt && known.content === content) return known;
  return { content, mode: stats.mode & 0o777, changedAt, bornAt: stats.birthtimeMs };
}

/** Writes in place, which keeps the file's mode, owner and links. `mode` is for a file that comes back. */
export function writeContent(path: string, content: Content, mode?: number): void {
  if (content === null) {
    rmSync(path, { force: true });
    return;
  }
  const isComingBack = !existsSync(path);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, toBuffer(content), { mode });
  // The umask has had its say over a new file.
  if (isComingBack && mode !== undefined) chmodSync(path, mode);
}
