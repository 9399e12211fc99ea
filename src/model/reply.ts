import * as z from 'zod/mini';

export const Reply = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('allow') }),
  z.object({ kind: z.literal('always') }),
  /** Denies a permission or rejects a question. */
  z.object({ kind: z.literal('deny'), reason: z.optional(z.string()) }),
  /** One list of chosen labels or free text per question. */
  z.object({ kind: z.literal('answer'), answers: z.readonly(z.array(z.readonly(z.array(z.string())))) }),
]);

export type Reply = z.infer<typeof Reply>;
