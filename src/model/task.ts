import * as z from 'zod/mini';
import { ACCESS_LEVELS } from './access.ts';
import { Reply } from './reply.ts';
import { OUTCOMES, type Outcome } from './session.ts';
import { RunnerChoice, ServerSettings } from './settings.ts';

const text = z.optional(z.string());

export const TaskId = z.string().check(z.regex(/^task:[\da-z-]{1,64}$/));

/** One model's work on a task. */
const Run = z.object({
  id: z.string(),
  model: text,
  /** Where the agent works. */
  workdir: z.string(),
  state: z.enum(['queued', 'working', ...OUTCOMES]),
  /** Why it did not end as `done`. */
  reason: text,
  /** Of the latest turn, as are `turnId` and `workedMs`. */
  answer: text,
  turnId: text,
  workedMs: z.number(),
  /** The latest turn's message, if that was not the task's prompt. */
  followUp: text,
  /** Its session on a server. It is on disk before the prompt leaves, so a later engine can ask what came of it. */
  sessionId: text,
  /** The session of an `opencode run` process, and the topmost one that was made for it. */
  oneShot: z.optional(z.object({ sessionId: z.string(), rootId: z.string() })),
  /** How often the server went before it had the prompt. */
  falseStarts: z.optional(z.number()),
  /** The user's replies, which are sent once the run has its place back. */
  heldReplies: z.optional(z.array(z.object({ requestId: z.string(), reply: Reply }))),
});
export type Run = Readonly<z.infer<typeof Run>>;

/** A task, with the settings that it was made with. This is also its format on disk. */
export const Task = z.object({
  version: z.literal(2),
  id: TaskId,
  /** The user's folder. */
  project: z.string(),
  title: z.string(),
  prompt: z.string(),
  /** The files and folders that it is about, as real paths. */
  files: z.array(z.string()),
  access: z.enum(ACCESS_LEVELS),
  agent: text,
  timeoutMinutes: z.number(),
  runner: RunnerChoice,
  server: ServerSettings,
  /** How many of its project's tasks may run at once, where the project has a limit of its own. */
  concurrency: z.optional(z.number()),
  /** The task that has to be done first. */
  after: text,
  /** When the prompt was written, which for a retry is before the task was. */
  writtenAt: z.number(),
  updatedAt: z.number(),
  /** Its place in the queue. The lowest goes first. */
  rank: z.number(),
  runs: z.tuple([Run]),
});
export type Task = Readonly<z.infer<typeof Task>>;

/** How a turn of a task ended. */
export interface TaskResult {
  readonly outcome: Outcome;
  readonly reason?: string;
  readonly answer?: string;
}

export const runOf = ({ runs }: Task): Run => runs[0];

export const withRun = (task: Task, changes: Partial<Run>): Task => ({
  ...task,
  runs: [{ ...runOf(task), ...changes }],
});

/** The session that holds a run's turns and edits. A one-shot process goes by its task's id. */
export function sessionIdOf(task: Task): string | undefined {
  const { sessionId, oneShot } = runOf(task);
  return sessionId ?? (oneShot && task.id);
}

/** A one-shot run keeps its journal of edits when it is continued on a server. */
export const journalIdOf = (task: Task): string | undefined =>
  runOf(task).oneShot ? task.id : runOf(task).sessionId;
