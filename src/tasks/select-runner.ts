import { stat } from 'node:fs/promises';
import { Warning } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { shortPath } from '../common/paths.ts';
import { runOf, type Task } from '../model/task.ts';
import { unlessAbsent } from '../platform/files.ts';
import { StartError } from '../sources/opencode/connection/launch.ts';
import type { OpenCodeSource } from '../sources/opencode/index.ts';
import type { SourceHost } from '../sources/source.ts';
import type { OneShotRunner } from './one-shot-runner.ts';
import type { Runner } from './runner.ts';
import { ServerRunner } from './server-runner.ts';

/** A task that starts this soon has not waited, so its files are as they were. */
const AT_ONCE_MS = 50;

export interface RunnerHost extends Pick<SourceHost, 'store' | 'log' | 'report'> {
  readonly oneShot: OneShotRunner;
  /** The source for the task's own server, which has then taken its session from any other. */
  openCodeFor(task: Task): OpenCodeSource;
  /** Puts unsaved typing on disk before a task may edit its files. */
  saveFiles(task: Task): Promise<void>;
}

/** Runs each task on its server or as a process of its own, as its settings say. */
export function selectRunner(host: RunnerHost): Runner {
  const onServer = (task: Task) => new ServerRunner(host, host.openCodeFor(task));
  let hasWarned = false;

  return async (context) => {
    const { task, signal } = context;
    const { sessionId, oneShot } = runOf(task);
    if (sessionId) return onServer(task).resume(context, sessionId);
    if (oneShot) return host.oneShot.clearUp(task, oneShot.sessionId);

    await host.saveFiles(task);
    const ready = { ...context, task: { ...task, prompt: task.prompt + (await changesSince(task)) } };
    if (task.runner === 'cli') return host.oneShot.start(ready);
    try {
      return await onServer(task).start(ready);
    } catch (error) {
      if (task.runner === 'server' || !(error instanceof StartError) || signal.aborted) throw error;
      const warning = t`Tasks run as one-shot processes, which cannot ask you anything. ${error.message}`;
      if (!hasWarned) host.report(new Warning(warning, 'diagnose'));
      hasWarned = true;
      return host.oneShot.start(ready, t`This ran as a one-shot process. ${error.message}`);
    }
  };
}

/** The prompt quotes code as it was when the task was written, which a task before it may have changed. */
async function changesSince({ writtenAt, files, project }: Task): Promise<string> {
  if (Date.now() - writtenAt < AT_ONCE_MS) return '';
  const stats = await Promise.all(files.map((file) => stat(file).catch(unlessAbsent)));
  const changed = files.filter((_, index) => (stats[index]?.mtimeMs ?? 0) > writtenAt);
  const names = changed.map((file) => shortPath(project, file)).join(', ');
  return names && `\n\nChanged since this was written, so read it again first: ${names}`;
}
