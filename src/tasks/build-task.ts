import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { MAX_PROMPT_MB } from '../model/message.ts';
import type { ProfileRequest, ProjectSettings } from '../model/profiles.ts';
import { resolveProfile } from '../model/profiles.ts';
import type { UserSettings } from '../model/settings.ts';
import { runOf, type Task } from '../model/task.ts';

/** What any caller gives for a task. */
export interface TaskSpec
  extends ProfileRequest,
    Partial<Pick<Task, 'agent' | 'timeoutMinutes' | 'after' | 'writtenAt'>> {
  readonly id: string;
  /** A real path. */
  readonly folder: string;
  readonly title: string;
  readonly prompt: string;
  readonly files: readonly string[];
  readonly model?: string;
}

let lastRank = 0;

/** Whoever names a server wants the work done there, or not at all. */
export const runnerOf = ({ runner, server }: UserSettings): Task['runner'] =>
  runner === 'auto' && server.serverUrl ? 'server' : runner;

/** The one way to a task. What the caller leaves open comes from its profile and the settings. */
export function buildTask(spec: TaskSpec, settings: ProjectSettings): Task {
  const { id, folder, title, prompt, after } = spec;
  if (!prompt.trim()) throw new UserError(t`A task needs an instruction.`);
  if (Buffer.byteLength(prompt) > MAX_PROMPT_MB * 2 ** 20)
    throw new UserError(
      t`A task’s prompt is limited to ${MAX_PROMPT_MB} MB. Name a file that the agent can read instead.`,
    );
  const profile = resolveProfile(settings, spec);
  const { server } = settings.user;
  // Never the same twice, so that the queue keeps the order in which tasks came.
  lastRank = Math.max(Date.now(), lastRank + 1);
  return {
    version: 2,
    ...{ id, title, prompt, after, server },
    project: folder,
    files: [...spec.files],
    access: profile.access,
    agent: spec.agent ?? profile.agent,
    timeoutMinutes: spec.timeoutMinutes ?? profile.timeoutMinutes,
    runner: runnerOf(settings.user),
    concurrency: settings.folder.concurrency,
    writtenAt: spec.writtenAt ?? Date.now(),
    updatedAt: lastRank,
    rank: lastRank,
    runs: [
      { id: `${id}/1`, model: spec.model ?? profile.model, workdir: folder, state: 'queued', workedMs: 0 },
    ],
  };
}

/** The same work as a new task, under the settings as they are now. Its access can only have narrowed. */
export function buildRetry(earlier: Task, id: string, settings: ProjectSettings): Task {
  const { project, title, prompt, files, access, agent, timeoutMinutes, writtenAt } = earlier;
  const { model } = runOf(earlier);
  const spec = { id, folder: project, title, prompt, files, access, agent, model, timeoutMinutes, writtenAt };
  // The default profile must not fill in a model or an agent that the earlier task left to OpenCode.
  return buildTask({ ...spec, caller: 'user' }, { ...settings, user: { ...settings.user, profiles: [] } });
}
