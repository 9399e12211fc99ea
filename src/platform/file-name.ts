import { createHash } from 'node:crypto';

/** A file name that stands for any text, so that no id can name a path. */
export const fileNameOf = (text: string): string =>
  createHash('sha256').update(text).digest('hex').slice(0, 32);
