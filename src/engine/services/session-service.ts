import { existsSync } from 'node:fs';
import type { ChangeTracker } from '../../changes/change-tracker.ts';
import { messageOf, UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Log } from '../../common/log.ts';
import { quoted } from '../../common/text.ts';
import { accessOf } from '../../model/profiles.ts';
import type { Ability, Session } from '../../model/session.ts';
import { isActive, isTask, STATE_LABELS } from '../../model/session.ts';
import type { SourceStore } from '../../model/source-store.ts';
import { runOf, type Task, withRun } from '../../model/task.ts';
import { answerIn } from '../../model/turn.ts';
import type { ParamsOf, ResultOf } from '../../protocol/engine.ts';
import { type OpenCodeSource, SessionGone } from '../../sources/opencode/index.ts';
import type { Source } from '../../sources/source.ts';
import type { TaskQueue } from '../../tasks/queue.ts';
import { savedTurnOf } from '../../tasks/task-row.ts';
import type { TaskStore } from '../../tasks/task-store.ts';
import type { Client, HandlersOf } from '../client.ts';
import type { Projects } from '../projects.ts';
import type { Rows } from '../rows.ts';
import type { Sources } from '../sources.ts';

interface SessionParts {
  readonly store: SourceStore;
  readonly rows: Rows;
  readonly sources: Sources;
  readonly projects: Projects;
  readonly tasks: TaskStore;
  readonly queue: TaskQueue;
  readonly changes: ChangeTracker;
  readonly log: Log;
}

/** Commands on a row, which go to its source. Those on a task go by way of the queue. */
export class SessionService {
  readonly #parts: SessionParts;

  constructor(parts: SessionParts) {
    this.#parts = parts;
  }

  readonly handlers: HandlersOf<'session'> = {
    'session.create': async ({ folder: spelled, ...choice }, client) => {
      const { folder, settings } = await this.#parts.projects.enter(spelled, client);
      const opencode = this.#parts.sources.opencode.of(settings.user.server);
      const { id } = await opencode.create({
        ...choice,
        folder,
        access: accessOf(settings),
        kind: 'conversation',
      });
      client.feed?.reveal(id);
      return id;
    },
    'session.watch': ({ sessionId }, { feed }) => feed?.watch(sessionId),
    'session.unwatch': ({ sessionId }, { feed }) => feed?.unwatch(sessionId),
    'session.loadTurns': ({ sessionId, page }) => this.loadTurns(sessionId, page),
    'session.lastTurn': ({ sessionId }) => this.#lastTurn(sessionId),
    'session.anticipate': ({ sessionId }) => {
      const id = this.#parts.rows.sessionIdOf(sessionId) ?? '';
      this.#parts.sources.opencode.ownerOf(id)?.source.anticipate({ id });
    },
    'session.send': (message, client) => this.#send(message, client),
    'session.stop': ({ sessionId }) => this.#stop(sessionId),
    'session.rename': ({ sessionId, title }, client) => this.#rename(sessionId, title, client),
    'session.remove': ({ sessionId }, client) => this.#remove(sessionId, client),
    'session.fork': async ({ sessionId, turnId }, client) => {
      const { source, session } = await this.#able(sessionId, 'fork');
      const { id } = (await source.fork?.(session, turnId)) ?? session;
      client.feed?.reveal(id);
      return id;
    },
    'session.compact': async ({ sessionId }) => {
      const { source, session } = await this.#able(sessionId, 'compact');
      await this.#beginTurn(sessionId, async () => source.compact?.(session));
    },
    'session.requestMode': async ({ sessionId, mode }) => {
      const { source, session } = await this.#able(sessionId, 'request-mode');
      await source.requestMode?.(session, mode);
    },
  };

  /** A row that is not there may be one that a source has yet to list. */
  async row(id: string): Promise<Session> {
    const { rows, sources } = this.#parts;
    if (!rows.store.session(id)) await sources.whenCurrent();
    const row = rows.store.session(id);
    if (row) return row;
    throw new UserError(t`That session is gone.`);
  }

  /** The session behind a row. For a task it is made up if no source lists it, and undefined if there is none. */
  async sessionOf(rowId: string): Promise<Session | undefined> {
    const row = await this.row(rowId);
    const id = this.#parts.rows.sessionIdOf(rowId);
    if (!id) return undefined;
    return this.#parts.store.session(id) ?? { ...row, id, source: id === rowId ? 'task' : 'opencode' };
  }

  async loadTurns(rowId: string, page: 'newest' | 'older'): Promise<void> {
    const { store, sources, tasks, changes, log } = this.#parts;
    const session = await this.sessionOf(rowId);
    if (!session) return;
    const isListed = store.session(session.id) !== undefined;
    if (session.source === 'opencode' && !tasks.get(rowId))
      await sources.of(session).loadTurns(session, page);
    else if (isListed) await sources.loadTurns(session, page);
    // A task's record has its prompt and answer, whatever the server in use knows of it.
    else
      await sources
        .loadTurns(session, page)
        .catch((error) => log.info(`A task is shown as saved: ${messageOf(error)}`));
    changes.refresh(session.id);
  }

  async #able(rowId: string, ability: Ability): Promise<{ source: Source; session: Session }> {
    const row = await this.row(rowId);
    const session = await this.sessionOf(rowId);
    if (!session || !row.can.includes(ability)) throw cannot(row);
    return { source: this.#parts.sources.of(session), session };
  }

  async #lastTurn(rowId: string): Promise<ResultOf<'session.lastTurn'>> {
    const { store, rows, tasks, changes } = this.#parts;
    await changes.whenCurrent();
    const task = tasks.get(rowId);
    const { id, parts = [] } =
      store.heldTurns(rows.sessionIdOf(rowId) ?? '').at(-1) ?? (task && savedTurnOf(task)) ?? {};
    const last = parts.at(-1);
    return { turnId: id, lastText: last?.kind === 'text' ? last.text : '', answer: answerIn(parts) };
  }

  async #send({ sessionId, text, files, ...rest }: ParamsOf<'session.send'>, client: Client): Promise<void> {
    const attached = files?.map(({ base64, ...file }) => ({ ...file, bytes: Buffer.from(base64, 'base64') }));
    const row = await this.row(sessionId);
    const task = this.#parts.tasks.get(sessionId);
    if (!row.can.includes('send')) throw cannot(row);
    await this.#beginTurn(sessionId, async () => {
      const extras = { ...rest, files: attached };
      if (!task) return this.#parts.sources.of(row).send(row, text, extras);
      const opencode = await this.#openCodeOf(task, client);
      const id = runOf(task).sessionId ?? (await this.#continueOneShot(task, opencode));
      await opencode.send({ id }, text, extras);
    });
  }

  #beginTurn(rowId: string, begin: () => Promise<void>): Promise<void> {
    const task = this.#parts.tasks.get(rowId);
    return task ? this.#parts.queue.followUp(task, begin) : begin();
  }

  /** The source that lists a task's session, or else that of the client's settings, with its server started. */
  async #openCodeOf(task: Task, client: Client): Promise<OpenCodeSource> {
    const { sources, projects } = this.#parts;
    const { sessionId, oneShot, workdir } = runOf(task);
    const owner = sources.opencode.ownerOf(sessionId ?? oneShot?.sessionId ?? '')?.source;
    if (owner) return owner;
    const { settings } = await projects.enter(workdir, client);
    const opencode = sources.opencode.of(settings.user.server);
    await opencode.prepare(workdir);
    return opencode;
  }

  /** A server cannot tell how a one-shot run went, and on 2.x takes its session for a subagent's. So it gets a copy. */
  async #continueOneShot(task: Task, opencode: OpenCodeSource): Promise<string> {
    const { tasks, store } = this.#parts;
    const { id } = await opencode.fork({ id: runOf(task).oneShot?.sessionId ?? '' }, undefined, task.id);
    await opencode.rename({ id }, task.title);
    await tasks.put(withRun(tasks.get(task.id) ?? task, { sessionId: id }));
    store.removeSession(task.id);
    this.#parts.changes.restoreSummary(id);
    return id;
  }

  async #stop(rowId: string): Promise<void> {
    const row = await this.row(rowId);
    if (isTask(row)) return this.#parts.queue.stop(rowId);
    if (!isActive(row.state)) return;
    const { source, session } = await this.#able(rowId, 'stop');
    await source.stop?.(session);
  }

  async #rename(rowId: string, title: string, client: Client): Promise<void> {
    const task = this.#parts.tasks.get(rowId);
    if (!task) {
      const row = await this.row(rowId);
      return this.#parts.sources.of(row).rename(row, title);
    }
    const { sessionId } = runOf(task);
    if (sessionId) await (await this.#openCodeOf(task, client)).rename({ id: sessionId }, title);
    this.#parts.tasks.update(rowId, { title });
  }

  async #remove(rowId: string, client: Client): Promise<void> {
    const { tasks, sources, queue, store } = this.#parts;
    const row = await this.row(rowId);
    if (!isTask(row)) return sources.of(row).remove(row);
    await queue.stop(rowId);
    const task = tasks.get(rowId);
    if (!task) return;
    const { sessionId, oneShot, workdir } = runOf(task);
    // Without its folder OpenCode cannot be asked, and the task could never be deleted.
    if (oneShot && existsSync(workdir)) await sources.oneShot.remove(task, oneShot.rootId);
    if (oneShot) for (const source of sources.opencode.all) source.release(oneShot.rootId);
    if (sessionId && existsSync(workdir))
      await (await this.#openCodeOf(task, client)).remove({ id: sessionId }).catch((error) => {
        if (!(error instanceof SessionGone)) throw error;
      });
    store.removeSession(rowId);
    await tasks.remove(rowId);
  }
}

const cannot = ({ title, state, detail }: Session) =>
  new UserError(
    t`${quoted(title)} cannot do that while it is ${STATE_LABELS[state]}. ${detail ?? ''}`.trim(),
  );
