import * as z from 'zod/mini';
import { Reply } from '../model/reply.ts';
import { IMAGE_FORMATS, PAGE_COMMANDS } from './page.ts';

const count = z.int().check(z.nonnegative());
const chips = z.readonly(z.array(z.string()));
const answer = z.object({ ticked: chips, own: z.string(), isOwnTicked: z.boolean() });

const edit = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('type'), fromEnd: count, removed: count, inserted: z.string() }),
  z.object({ kind: z.literal('remove'), chips }),
  z.object({ kind: z.literal('send'), text: z.string(), chips }),
  z.object({ kind: z.literal('answer'), requestId: z.string(), answers: z.readonly(z.array(answer)) }),
]);

const message = z.discriminatedUnion('type', [
  z.object({ type: z.literal(['ready', 'load-older', 'reload']) }),
  z.object({
    type: z.literal('command'),
    name: z.enum(PAGE_COMMANDS),
    turnId: z.optional(z.string()),
    path: z.optional(z.string()),
  }),
  z.object({ type: z.literal('edit'), number: count, edit }),
  z.object({ type: z.literal('take-back'), messageId: z.string() }),
  z.object({ type: z.literal('complete'), word: z.string() }),
  z.object({ type: z.literal('choose'), what: z.enum(['model', 'variant', 'agent']) }),
  z.object({ type: z.literal('paste-image'), format: z.enum(IMAGE_FORMATS), base64: z.string() }),
  z.object({ type: z.literal('place-code'), code: z.string(), at: z.enum(['cursor', 'task']) }),
  z.object({ type: z.literal('reply'), requestId: z.string(), reply: Reply }),
  z.object({ type: z.literal('open-file'), path: z.string(), line: z.optional(z.number()) }),
  z.object({ type: z.literal('open-session'), sessionId: z.string() }),
  /** Opens all of a tool call, or of the prompt when no part is named. */
  z.object({ type: z.literal('open-whole'), turnId: z.string(), partId: z.optional(z.string()) }),
]);

export type FromPage = z.infer<typeof message>;

/** The page draws text written by agents, so nothing that it sends is taken on trust. */
export const parseFromPage = (data: unknown): FromPage => message.parse(data);
