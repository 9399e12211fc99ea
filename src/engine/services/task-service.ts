import type { ChangeTracker } from '../../changes/change-tracker.ts';
import { DisposableStore } from '../../common/disposable-store.ts';
import { messageOf, UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Log } from '../../common/log.ts';
import type { Session } from '../../model/session.ts';
import { isActive, isOutcome } from '../../model/session.ts';
import type { SourceStore } from '../../model/source-store.ts';
import { runOf, sessionIdOf, type Task } from '../../model/task.ts';
import type { ResultOf } from '../../protocol/engine.ts';
import { buildRetry, buildTask } from '../../tasks/build-task.ts';
import type { TaskQueue } from '../../tasks/queue.ts';
import type { TaskChange } from '../../tasks/task-store.ts';
import { HISTORY, type TaskStore } from '../../tasks/task-store.ts';
import type { Webhook } from '../../tasks/webhook.ts';
import type { Client, HandlersOf } from '../client.ts';
import type { Projects } from '../projects.ts';
import type { Sources } from '../sources.ts';

interface TaskParts {
  readonly store: SourceStore;
  readonly sources: Sources;
  readonly projects: Projects;
  readonly tasks: TaskStore;
  readonly queue: TaskQueue;
  readonly changes: ChangeTracker;
  readonly webhook: Webhook;
  readonly log: Log;
}

/** Takes tasks in, and keeps each one's record, edits and webhook messages in step with it. */
export class TaskService extends DisposableStore {
  readonly #parts: TaskParts;

  constructor(parts: TaskParts) {
    super();
    this.#parts = parts;
    const { store, sources, tasks, queue, webhook } = parts;
    this.own(tasks.onChange((change) => this.#follow(change)));
    this.own(queue.onNeedsUser(({ title }) => void webhook.tell(title, 'needs-you')));
    this.own(store.onSession(({ after }) => after && this.#takeTitle(after)));
    this.own(sources.opencode.onDeleted((sessionId) => this.#removeWithSession(sessionId)));
  }

  readonly handlers: HandlersOf<'task'> = {
    'task.submit': async (request, client) => {
      const { folder, settings } = await this.#parts.projects.enter(request.folder, client);
      await this.#parts.queue.add(buildTask({ ...request, folder }, settings));
    },
    'task.retry': ({ taskId, newId }, client) => this.#retry(taskId, newId, client),
    'task.get': ({ taskId }) => this.#task(taskId),
    'task.runNext': ({ taskId }) => this.#parts.queue.runNext(this.#task(taskId)),
    'task.couldPrecede': ({ taskId }) =>
      this.#parts.queue.couldPrecede(this.#task(taskId)).map(({ id }) => id),
    'task.runAfter': ({ taskId, firstId }) =>
      this.#parts.queue.runAfter(this.#task(taskId), this.#task(firstId)),
  };

  #task(id: string): Task {
    const task = this.#parts.tasks.get(id);
    if (task) return task;
    throw new UserError(
      t`There is no such task. It was deleted, or is older than the last ${HISTORY} of its folder.`,
    );
  }

  /** The earlier try stays, unless nothing ever came of it. */
  async #retry(taskId: string, newId: string, client: Client): Promise<ResultOf<'task.retry'>> {
    const { projects, tasks, queue } = this.#parts;
    if (tasks.get(newId)) return 'started';
    const earlier = this.#task(taskId);
    const { settings } = await projects.enter(earlier.project, client);
    const isRetry = ({ writtenAt, prompt }: Task) =>
      writtenAt === earlier.writtenAt && prompt === earlier.prompt;
    if (tasks.active.some(isRetry)) return 'already-retried';
    await queue.add(buildRetry(earlier, newId, settings));
    if (!sessionIdOf(earlier)) await tasks.remove(taskId);
    return 'started';
  }

  #follow({ before, after }: TaskChange): void {
    const { changes, webhook } = this.#parts;
    const sessionId = after && sessionIdOf(after);
    if (!before && sessionId) changes.restoreSummary(sessionId);
    if (!before || !after) return;
    const { state, reason } = runOf(after);
    if (!isActive(runOf(before).state) || !isOutcome(state)) return;
    // A turn that ended while no engine ran has edits that nobody has recorded.
    if (sessionId) changes.refresh(sessionId);
    // A stop with no reason is the user's own, who needs no message about it.
    if (state !== 'stopped' || reason) void webhook.tell(after.title, state);
  }

  /** A session can also be renamed in a terminal. */
  #takeTitle({ id, title }: Session): void {
    const task = this.#parts.tasks.bySession(id);
    if (task && runOf(task).sessionId === id && task.title !== title)
      this.#parts.tasks.update(task.id, { title });
  }

  #removeWithSession(sessionId: string): void {
    const { tasks, log } = this.#parts;
    const task = tasks.bySession(sessionId);
    if (task && runOf(task).sessionId === sessionId)
      tasks.remove(task.id).catch((error) => log.warn(messageOf(error)));
  }
}
