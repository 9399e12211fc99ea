import { DisposableStore } from '../common/disposable-store.ts';
import { Emitter } from '../common/emitter.ts';
import type { Session } from '../model/session.ts';
import type { SourceStore } from '../model/source-store.ts';
import { Store } from '../model/store.ts';
import { runOf, sessionIdOf } from '../model/task.ts';
import { taskRow } from '../tasks/task-row.ts';
import type { TaskChange, TaskStore } from '../tasks/task-store.ts';

/**
 * What clients are shown. A task has one row under its own id for life, and the turns, requests, subagents and
 * edits of its session appear under that id. Every other session is shown as its source has it.
 */
export class Rows extends DisposableStore {
  readonly store = new Store();
  readonly #sources: SourceStore;
  readonly #tasks: TaskStore;
  readonly #changed = new Emitter<string>();
  /** With a row's id: its session has come or gone, or its task has changed. */
  readonly onOrigin = this.#changed.on;
  #waitReasons: ReadonlyMap<string, string> = new Map();

  constructor(sources: SourceStore, tasks: TaskStore) {
    super();
    this.#sources = sources;
    this.#tasks = tasks;
    this.own(
      sources.onSession(({ before, after }) =>
        this.#followSession((after ?? before)?.id ?? '', !before || !after),
      ),
    );
    this.own(sources.onRequests(() => this.#showRequests()));
    this.own(sources.onSummary((id) => this.#showSummary(id)));
    this.own(
      sources.onPaging(() => this.store.setFoldersWithOlderSessions(sources.foldersWithOlderSessions)),
    );
    this.own(tasks.onChange((change) => this.#followTask(change)));
  }

  /** Undefined for a task that has no session yet. */
  sessionIdOf(rowId: string): string | undefined {
    const task = this.#tasks.get(rowId);
    return task ? sessionIdOf(task) : rowId;
  }

  setWaitReasons(reasons: ReadonlyMap<string, string>): void {
    const before = this.#waitReasons;
    this.#waitReasons = reasons;
    for (const [id, reason] of reasons) if (before.get(id) !== reason) this.#show(id);
  }

  #rowIdOf(sessionId: string): string {
    return this.#tasks.byCurrentSession(sessionId)?.id ?? sessionId;
  }

  #followSession(sessionId: string, hasComeOrGone: boolean): void {
    const rowId = this.#rowIdOf(sessionId);
    this.#show(rowId);
    if (hasComeOrGone) this.#changed.emit(rowId);
  }

  #followTask({ before, after }: TaskChange): void {
    const id = (after ?? before)?.id ?? '';
    this.#show(id);
    const [was, is] = [before, after].map((task) => task && sessionIdOf(task));
    if (!before || !after || was !== is) {
      const related = this.#sources.sessions.filter(
        (each) => each.taskId === id || [was, is].includes(each.id),
      );
      for (const root of related)
        for (const each of [root, ...this.#sources.descendantsOf(root.id)]) this.#show(each.id);
      if (is) this.#showSummary(is);
    }
    this.#showRequests();
    this.#changed.emit(id);
  }

  #show(id: string): void {
    const task = this.#tasks.get(id);
    const session = this.#sources.session(this.sessionIdOf(id) ?? '');
    if (task) this.store.putSession(taskRow(task, session, this.#waitReasons.get(id)));
    else if (!session || this.#isStoodFor(session)) this.store.removeSession(id);
    else {
      this.store.putSession(
        session.parentId ? { ...session, parentId: this.#rowIdOf(session.parentId) } : session,
      );
      this.#showSummary(id);
    }
  }

  /** A task's row also stands for what a false start or a one-shot run has left on the server. */
  #isStoodFor(session: Session): boolean {
    const root = this.#sources.rootOf(session.id) ?? session;
    const task = this.#tasks.bySession(root.id) ?? this.#tasks.get(root.taskId ?? '');
    return task ? root === session || sessionIdOf(task) !== root.id : root.source === 'task';
  }

  #showRequests(): void {
    const shown = this.#sources.requests.flatMap((request) => {
      const task = this.#tasks.bySession(this.#sources.rootOf(request.sessionId)?.id ?? '');
      const isAnswered = task && runOf(task).heldReplies?.some(({ requestId }) => requestId === request.id);
      const sessionId = this.#rowIdOf(request.sessionId);
      return !isAnswered && this.store.session(sessionId) ? { ...request, sessionId } : [];
    });
    this.store.setRequests(shown);
  }

  #showSummary(sessionId: string): void {
    const [rowId, summary] = [this.#rowIdOf(sessionId), this.#sources.summaries.get(sessionId)];
    // A task keeps its counts when its session goes out of sight.
    if (this.store.session(rowId) && (summary || !this.#tasks.get(rowId)))
      this.store.putSummary(rowId, summary);
  }
}
