import * as z from 'zod/mini';
import type { Aside } from './server.ts';

const NoticeMetadata = z.object({ patchbayNotice: z.object({ version: z.literal(1), text: z.string() }) });

/** A notice as OpenCode stores it. The tag keeps the model from taking it for the user's next request. */
export const storedNotice = (text: string) => ({
  text: `<system-reminder>\n${text}\n</system-reminder>`,
  metadata: { patchbayNotice: { version: 1, text } },
});

/** What Patchbay told the agent, if this is the metadata of such a message. */
export const noticeIn = (metadata: unknown): string | undefined =>
  NoticeMetadata.safeParse(metadata).data?.patchbayNotice.text;

export const noticeAside = (id: string, at: number, text: string): Aside => ({
  kind: 'aside',
  id,
  at,
  parts: [{ kind: 'notice', id, text }],
});
