import { randomBytes } from 'node:crypto';
import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../../core/problem.ts';
import type { PanelParts } from './parts.ts';

const MAX_BYTES = 20 * 1024 * 1024;
const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

/** Keeps a pasted image as a file, so that the draft that names it stays small and survives a reload. */
export async function attachImage(
  { context, drafts }: PanelParts,
  sessionId: string,
  format: string,
  base64: string,
) {
  if (Buffer.byteLength(base64, 'base64') > MAX_BYTES)
    throw new Problem('The image is over the limit of 20 MB.');
  const draft = drafts.of(sessionId);
  const folder = join(context.globalStorageUri.fsPath, 'images');
  const file = join(folder, `pasted-${randomBytes(4).toString('hex')}.${format}`);
  await mkdir(folder, { recursive: true });
  await writeFile(file, base64, { encoding: 'base64', mode: 0o600 });
  drafts.update(draft.sessionId, { images: [...draft.images, file] });

  for (const name of await readdir(folder)) {
    const { mtimeMs } = await stat(join(folder, name));
    if (Date.now() - mtimeMs > KEPT_MS) await rm(join(folder, name), { force: true });
  }
}
