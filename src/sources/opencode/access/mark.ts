import * as z from 'zod/mini';
import { ACCESS_LEVELS } from '../../../core/access.ts';

const Mark = z.object({
  version: z.literal(1),
  kind: z.enum(['task', 'conversation']),
  access: z.enum(ACCESS_LEVELS),
});

/** Kept in the session's metadata on the server, so that every window knows it, and after any restart. */
export type Mark = z.infer<typeof Mark>;

export const metadataOf = (mark: Mark) => ({ patchbay: mark });

export const markIn = (metadata: Readonly<Record<string, unknown>> | undefined): Mark | undefined =>
  Mark.safeParse(metadata?.patchbay).data;
