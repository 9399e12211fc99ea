import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Model } from '../../model/catalog.ts';
import type { AttachedFile } from '../../model/message.ts';
import type { Attachment } from './server.ts';

/** 2.x ignores the type that it is told, and takes a text that begins like this for an image, a PDF or a film. */
const LOOKS_LIKE_MEDIA = /^(BM|GIF8|%PDF-|RIFF|.{4}ftyp)/s;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/** The bytes go along, as the server may be on a machine that does not have the file. */
export function attachmentOf({ name, mime, bytes }: AttachedFile): Attachment {
  const isMistakable =
    mime === 'text/plain' && LOOKS_LIKE_MEDIA.test(String.fromCharCode(...bytes.subarray(0, 8)));
  const content = Buffer.concat(isMistakable ? [BYTE_ORDER_MARK, bytes] : [bytes]);
  return { name, mime, url: `data:${mime};base64,${content.toString('base64')}` };
}

/**
 * OpenCode would put an error in place of an image or PDF that the model cannot take, and tell only the model.
 * `lookUp` gives the folder's models, and the id of the one that will answer if OpenCode says which.
 */
export async function checkMedia(
  attachments: readonly Attachment[],
  lookUp: () => Promise<readonly [readonly Model[], string | undefined]>,
): Promise<void> {
  const media = attachments.filter(({ mime }) => mime !== 'text/plain');
  if (media.length === 0) return;
  const [models, id] = await lookUp();
  const chosen = models.find((model) => model.id === id);
  for (const { name, mime } of media) {
    const kind = mime === 'application/pdf' ? 'pdf' : 'image';
    if ((chosen ? [chosen] : models).every(({ inputs }) => inputs.includes(kind))) continue;
    const files = kind === 'pdf' ? t`PDFs` : t`images`;
    throw new UserError(
      chosen
        ? t`${chosen.name} does not take ${files}, so it would not get ${name}. Choose another model, or leave the file out.`
        : t`Not every model takes ${files}, and OpenCode does not say which is its default. Choose one for ${name}.`,
    );
  }
}
