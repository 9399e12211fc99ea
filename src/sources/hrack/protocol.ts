import * as z from 'zod/mini';

export const PROTOCOL_VERSION = 1;

/** What HRack accepts, and where it starts to cut what it reports. */
export const LIMITS = { textBytes: 64 * 1024, nameLength: 128, deltaTools: 64, deltaBytes: 256 * 1024 };

export const Runtime = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('host'), platform: z.string() }),
  z.object({ kind: z.literal('wsl'), distro: z.string() }),
]);

const Tool = z.object({
  name: z.string(),
  callId: z.string(),
  input: z.optional(z.unknown()),
  output: z.optional(z.unknown()),
  error: z.optional(z.string()),
});

const Delta = z.object({ text: z.string(), tools: z.array(Tool), truncated: z.optional(z.boolean()) });

const Blocked = z.object({
  kind: z.string(),
  requestId: z.optional(z.string()),
  summary: z.optional(z.string()),
});

const event = { v: z.literal(PROTOCOL_VERSION), delta: Delta };

export const WatchEvent = z.discriminatedUnion('type', [
  z.object({ ...event, type: z.literal('blocked'), blocked: Blocked }),
  z.object({ ...event, type: z.literal('turn'), status: z.enum(['done', 'idle']) }),
  z.object({ ...event, type: z.literal('failed'), error: z.object({ message: z.string() }) }),
  z.object({ ...event, type: z.literal('exited') }),
]);

const installation = { installationId: z.string(), runtime: Runtime };

const TabInfo = z.object({
  ...installation,
  sessionId: z.string(),
  name: z.string(),
  workspace: z.string(),
  status: z.enum(['idle', 'working', 'needs-you', 'done', 'error', 'exited']),
});

const QuestionForm = z.object({
  questions: z.optional(
    z.array(
      z.object({
        header: z.string(),
        question: z.string(),
        options: z.array(z.object({ label: z.string(), description: z.optional(z.string()) })),
        multiple: z.optional(z.boolean()),
      }),
    ),
  ),
});

const Answered = z.object({ requestId: z.string(), already: z.optional(z.boolean()) });

/** Every method but `session.watch`, which answers with a stream. */
export const RESULTS = {
  'opencode.models': z.object({ ...installation, models: z.array(z.object({ id: z.string() })) }),
  'opencode.create': z.object({ sessionId: z.string() }),
  'sessions.list': z.array(TabInfo),
  'session.send': z.object({ accepted: z.literal(true) }),
  'session.turn': z.object({ delta: Delta }),
  'session.wait': WatchEvent,
  'session.approve': Answered,
  'session.deny': Answered,
  'session.questions': z.object({
    questions: z.array(z.object({ requestId: z.string(), form: z.optional(QuestionForm) })),
  }),
  'session.answer': Answered,
  'session.reject-question': Answered,
  'session.rename': z.object({ name: z.string() }),
  'session.mode': z.object({ agent: z.string() }),
  'session.close': z.object({ closed: z.literal(true) }),
};

export type Mode = 'plan' | 'build';
type OfTab<T = unknown> = { sessionId: string } & T;

export interface Params {
  'opencode.models': { installationId?: string };
  'opencode.create': { workspace: string; model: string; agent: Mode; name?: string; installationId: string };
  'sessions.list': Record<string, never>;
  'session.send': OfTab<{ text: string }>;
  'session.turn': OfTab;
  'session.wait': OfTab<{ until: 'blocked' | 'turn' | 'exited' }>;
  'session.approve': OfTab<{ requestId: string; remember?: boolean }>;
  'session.deny': OfTab<{ requestId: string }>;
  'session.questions': OfTab;
  'session.answer': OfTab<{ requestId: string; json: string }>;
  'session.reject-question': OfTab<{ requestId: string }>;
  'session.rename': OfTab<{ name: string }>;
  'session.mode': OfTab<{ agent: Mode }>;
  'session.close': OfTab;
}

export const Refusal = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

export type Method = keyof Params;
export type MethodResult<M extends Method> = z.infer<(typeof RESULTS)[M]>;
export type Runtime = z.infer<typeof Runtime>;
export type Tool = z.infer<typeof Tool>;
export type Delta = z.infer<typeof Delta>;
export type Blocked = z.infer<typeof Blocked>;
export type WatchEvent = z.infer<typeof WatchEvent>;
export type TabInfo = z.infer<typeof TabInfo>;
