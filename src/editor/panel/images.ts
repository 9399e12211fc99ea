import { randomBytes } from 'node:crypto';
import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { PanelParts } from './parts.ts';

const LIMIT_MB = 20;
const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

/** Keeps a pasted image as a file, so that the draft that names it stays small and survives a reload. */
export async function attachImage(
  { context, drafts }: PanelParts,
  sessionId: string,
  format: string,
  base64: string,
) {
  if (Buffer.byteLength(base64, 'base64') > LIMIT_MB * 2 ** 20)
    throw new UserError(t`The image is over the limit of ${LIMIT_MB} MB.`);
  const draft = drafts.of(sessionId);
  const folder = join(context.globalStorageUri.fsPath, 'images');
  const file = join(folder, `pasted-${randomBytes(4).toString('hex')}.${format}`);
  await mkdir(folder, { recursive: true });
  await writeFile(file, base64, { encoding: 'base64', mode: 0o600 });
  drafts.update(draft.sessionId, { images: [...draft.images, file] });

  for (const name of await readdir(folder)) {
    const image = join(folder, name);
    if (!drafts.holdsImage(image) && Date.now() - (await stat(image)).mtimeMs > KEPT_MS)
      await rm(image, { force: true });
  }
}
