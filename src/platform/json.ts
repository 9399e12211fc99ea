import { mkdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type * as z from 'zod/mini';
import { writeAtomic } from './atomic-write.ts';
import { unlessAbsent } from './files.ts';

/** The value that the text holds, or `undefined` if it is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A file that is missing, damaged or of another version counts as absent. One that cannot be read now is an error. */
export async function readChecked<T>(file: string, schema: z.ZodMiniType<T>): Promise<T | undefined> {
  const text = await readFile(file, 'utf8').catch(unlessAbsent);
  return schema.safeParse(parseJson(text ?? '')).data;
}

export async function writePrivate(file: string, value: unknown, { fsync = false } = {}): Promise<void> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeAtomic(file, JSON.stringify(value), { fsync });
}
