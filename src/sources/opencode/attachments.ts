import { readFile, stat } from 'node:fs/promises';
import { basename, extname } from 'node:path';
import { t } from '../../core/l10n.ts';
import { Problem } from '../../core/problem.ts';
import type { Attachment } from './server.ts';

const MEGABYTE = 1024 * 1024;
const MEDIA_TYPES = new Map([
  ['.png', 'image/png'],
  ['.jpg', 'image/jpeg'],
  ['.jpeg', 'image/jpeg'],
  ['.gif', 'image/gif'],
  ['.webp', 'image/webp'],
  ['.pdf', 'application/pdf'],
]);

/** The bytes go along, as the server may be on a machine that does not have the file. */
export async function attachmentOf(file: string): Promise<Attachment> {
  const name = basename(file);
  const mime = MEDIA_TYPES.get(extname(file).toLowerCase()) ?? 'text/plain';
  const limit = mime === 'text/plain' ? 1 : 20;
  if ((await stat(file)).size > limit * MEGABYTE) {
    throw new Problem(
      t`${name} is over the limit of ${limit} MB. Name it without the @, and the agent can read it.`,
    );
  }
  return { name, mime, url: `data:${mime};base64,${await readFile(file, 'base64')}` };
}
