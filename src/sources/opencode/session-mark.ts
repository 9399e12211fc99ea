import * as z from 'zod/mini';
import { ACCESS_LEVELS } from '../../model/access.ts';

const Mark = z.object({
  version: z.literal(1),
  kind: z.enum(['task', 'conversation']),
  access: z.enum(ACCESS_LEVELS),
  /** How a turn ended that 1.x leaves without a record, such as one stopped while it waited to retry. */
  ending: z.optional(
    z.object({ turnId: z.string(), outcome: z.enum(['stopped', 'failed']), reason: z.optional(z.string()) }),
  ),
});

/** Kept in the session's metadata on the server, so that every window knows it, and after any restart. */
export type Mark = z.infer<typeof Mark>;

export const metadataOf = (mark: Mark) => ({ patchbay: mark });

export const markIn = (metadata: Readonly<Record<string, unknown>> | undefined): Mark | undefined =>
  Mark.safeParse(metadata?.patchbay).data;
