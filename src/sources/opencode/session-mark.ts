import * as z from 'zod/mini';
import { ACCESS_LEVELS } from '../../model/access.ts';

const SessionMark = z.object({
  version: z.literal(1),
  kind: z.enum(['task', 'conversation']),
  access: z.enum(ACCESS_LEVELS),
  taskId: z.optional(z.string()),
  /** How a turn ended that 1.x leaves without a record, such as one stopped while it waited to retry. */
  ending: z.optional(
    z.object({ turnId: z.string(), outcome: z.enum(['stopped', 'failed']), reason: z.optional(z.string()) }),
  ),
});

/** Kept in the session's metadata on the server, so that it outlasts any restart. */
export type SessionMark = z.infer<typeof SessionMark>;

export const metadataOf = (mark: SessionMark) => ({ patchbay: mark });

export const markIn = (metadata: Readonly<Record<string, unknown>> | undefined): SessionMark | undefined =>
  SessionMark.safeParse(metadata?.patchbay).data;
