import * as z from 'zod/mini';
import { t } from '../../common/l10n.ts';
import { ACCESS_LEVELS } from '../../model/access.ts';
import { OUTCOMES } from '../../model/session.ts';
import type { UserSettings } from '../../model/settings.ts';
import { type Task, TaskId, withRun } from '../../model/task.ts';
import { isBeforeBoot } from '../../platform/boot.ts';
import { runnerOf } from '../../tasks/build-task.ts';

const text = z.optional(z.string());

/** A task as release 0.1 kept it. */
export const FirstTask = z.object({
  version: z.literal(1),
  id: TaskId,
  folder: z.string(),
  title: z.string(),
  prompt: z.string(),
  files: z.array(z.string()),
  access: z.enum(ACCESS_LEVELS),
  model: text,
  agent: text,
  timeoutMinutes: z.number(),
  after: text,
  state: z.enum(['queued', 'working', ...OUTCOMES]),
  writtenAt: z.number(),
  updatedAt: z.number(),
  rank: z.number(),
  workedMs: z.number(),
  sessionId: text,
  isOneShot: z.optional(z.boolean()),
  answer: text,
  reason: text,
});
export type FirstTask = z.infer<typeof FirstTask>;

/** It did not carry its runner or its server, so it gets those that its editor has now. */
export function fromFirstTask(first: FirstTask, user: UserSettings): Task {
  const { folder, model, state, workedMs, sessionId, isOneShot, answer, reason, ...same } = first;
  const session = sessionId && (isOneShot ? { oneShot: { sessionId, rootId: sessionId } } : { sessionId });
  const run = { id: `${first.id}/1`, workdir: folder, model, state, workedMs, answer, reason, ...session };
  const task: Task = {
    ...same,
    version: 2,
    project: folder,
    runner: runnerOf(user),
    server: user.server,
    runs: [run],
  };
  // That release did not flush the note of a session, so after a power cut its absence proves nothing.
  const mayHaveRun = state === 'working' && !sessionId && isBeforeBoot(first.updatedAt);
  return mayHaveRun
    ? withRun(task, { state: 'interrupted', reason: t`Its window closed while it ran.` })
    : task;
}
