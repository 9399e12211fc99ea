import * as z from 'zod/mini';
import { type FromPage, IMAGE_FORMATS, PAGE_COMMANDS } from '../../protocol/page.ts';

const answers = z.array(z.array(z.string()));

const count = z.int().check(z.nonnegative());
const chips = z.array(z.string());
const answer = z.object({ ticked: z.array(z.string()), own: z.string(), isOwnTicked: z.boolean() });

const edit = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('type'), fromEnd: count, removed: count, inserted: z.string() }),
  z.object({ kind: z.literal('remove'), chips }),
  z.object({ kind: z.literal('send'), text: z.string(), chips }),
  z.object({ kind: z.literal('answer'), requestId: z.string(), answers: z.array(answer) }),
]);

const reply = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal(['allow', 'always']) }),
  z.object({ kind: z.literal('deny'), reason: z.optional(z.string()) }),
  z.object({ kind: z.literal('answer'), answers }),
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
  z.object({ type: z.literal('reply'), requestId: z.string(), reply }),
  z.object({ type: z.literal('open-file'), path: z.string(), line: z.optional(z.number()) }),
  z.object({ type: z.literal('open-session'), sessionId: z.string() }),
  z.object({ type: z.literal('open-whole'), turnId: z.string(), partId: z.optional(z.string()) }),
]);

/** The page draws text written by agents, so nothing that it sends is taken on trust. */
export const parseFromPage = (data: unknown): FromPage => message.parse(data);
