/** What Patchbay stores in OpenCode's sessions and messages, beside the mark. */

import * as z from 'zod/mini';
import type { Aside, Denial, Notice } from './server.ts';

const NoticeMetadata = z.object({
  patchbayNotice: z.object({
    version: z.literal(1),
    text: z.string(),
    at: z.optional(z.number()),
    effect: z.optional(z.enum(['stop', 'resume'])),
  }),
});

/** A notice as OpenCode stores it. The tag keeps the model from taking it for the user's next request. */
export const storedNotice = ({ text, key, effect }: Notice) => ({
  id: key?.replace(/^[a-z]+_/, 'msg_'),
  text: `<system-reminder>\n${text}\n</system-reminder>`,
  metadata: { patchbayNotice: { version: 1, text, at: Date.now(), ...(effect && { effect }) } },
});

export const noticeIn = (metadata: unknown) => NoticeMetadata.safeParse(metadata).data?.patchbayNotice;

export const noticeAside = (
  id: string,
  at: number,
  { text, effect }: Pick<Aside, 'effect'> & { text: string },
): Aside => ({
  kind: 'aside',
  id,
  at,
  effect,
  parts: [{ kind: 'notice', id, text }],
});

const StoredDenial = z.object({ askId: z.string(), reason: z.optional(z.string()) });
const DenialsMetadata = z.object({
  patchbayDenials: z.object({ version: z.literal(1), list: z.array(StoredDenial) }),
});

export const storedDenials = (denials: readonly Denial[]) => ({
  patchbayDenials: {
    version: 1,
    list: denials.map(({ askId, reason }) => ({ askId, ...(reason && { reason }) })),
  },
});

export const denialsIn = (metadata: unknown): Denial[] | undefined =>
  DenialsMetadata.safeParse(metadata).data?.patchbayDenials.list;
