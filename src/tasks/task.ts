import * as z from 'zod/mini';
import { ACCESS_LEVELS } from '../model/access.ts';
import type { Outcome } from '../model/session.ts';
import type { Part } from '../model/turn.ts';

const text = z.optional(z.string());

/** A task as it is kept on disk. */
export const Task = z.object({
  version: z.literal(1),
  /** Also the id of its row, until a session on the server takes that row over. */
  id: z.string().check(z.regex(/^task:[\da-z-]+$/)),
  folder: z.string(),
  title: z.string(),
  prompt: z.string(),
  /** The files and folders that it is about, as real paths. */
  files: z.array(z.string()),
  access: z.enum(ACCESS_LEVELS),
  model: text,
  agent: text,
  timeoutMinutes: z.number(),
  /** The task that has to be done first. */
  after: text,

  state: z.enum(['queued', 'working', 'done', 'failed', 'stopped', 'interrupted', 'incomplete']),
  /** When the prompt was written, which for a retry is before the task was. */
  writtenAt: z.number(),
  updatedAt: z.number(),
  /** Its place in the queue. The lowest goes first. */
  rank: z.number(),
  workedMs: z.number(),
  /** On disk before the prompt leaves, so that a later window can ask what became of it. */
  sessionId: text,
  isOneShot: z.optional(z.boolean()),
  /** A window went while starting it, before the prompt had left. */
  hadFalseStart: z.optional(z.boolean()),
  answer: text,
  reason: text,
});

export type Task = Readonly<z.infer<typeof Task>>;

export type Order = Pick<
  Task,
  'folder' | 'title' | 'prompt' | 'files' | 'access' | 'model' | 'agent' | 'timeoutMinutes' | 'after'
>;

export interface Result {
  readonly outcome: Outcome;
  /** Why it did not end as `done`. */
  readonly reason?: string;
  readonly answer?: string;
}

/** What a runner is given for one task. */
export interface Run {
  readonly task: Task;
  /** Asks the runner to stop the agent. */
  readonly signal: AbortSignal;
  /** The prompt may leave once this has resolved, and not before. */
  begin(session: Pick<Task, 'sessionId' | 'isOneShot'>): Promise<void>;
}

/** Rejects only if the prompt never left. A task that already has a session is followed, not run. */
export type Runner = (run: Run) => Promise<Result>;

let lastCreated = 0;

export function newTask(order: Order, writtenAt = Date.now()): Task {
  const { folder, title, prompt, files, access, model, agent, timeoutMinutes, after } = order;
  // Never the same twice, so that ids and ranks keep the order in which tasks came.
  lastCreated = Math.max(Date.now(), lastCreated + 1);
  return {
    version: 1,
    id: `task:${lastCreated.toString(36)}-${crypto.randomUUID().slice(0, 8)}`,
    ...{ folder, title, prompt, files, access, model, agent, timeoutMinutes, after },
    state: 'queued',
    writtenAt,
    updatedAt: lastCreated,
    rank: lastCreated,
    workedMs: 0,
  };
}

/** All that the agent said, in order. An answer is often spread over several messages. */
export const answerIn = (parts: readonly Part[]): string =>
  parts.flatMap((part) => (part.kind === 'text' && part.text.trim() ? part.text : [])).join('\n\n');
