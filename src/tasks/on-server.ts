import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { isOutcome, isTask, type Session } from '../model/session.ts';
import type { Store } from '../model/store.ts';
import type { OpenCodeSource } from '../sources/opencode/index.ts';
import type { SourceHost } from '../sources/source.ts';
import { rowOf } from './rows.ts';
import { answerIn, type Result, type Run } from './task.ts';

/** OpenCode accepts a prompt a moment before it stores it. */
const ARRIVAL_MS = 3000;

/** Runs tasks as sessions on OpenCode's server, where they outlast the window. */
export class OnServer {
  constructor(
    private readonly host: SourceHost,
    private readonly opencode: OpenCodeSource,
  ) {}

  async run(run: Run): Promise<Result> {
    const { folder, title, access, model, agent, prompt } = run.task;
    const session = await this.opencode.create({ folder, title, access, model, agent, kind: 'task' });
    try {
      await run.begin({ sessionId: session.id });
    } catch (error) {
      await this.opencode.remove(session);
      throw error;
    }
    const result = await this.opencode.send(session, prompt).then(
      () => this.#follow(run, session),
      (error) => this.#findOut(run, session, { outcome: 'failed', reason: messageOf(error) }),
    );
    if (run.task.hadFalseStart) this.#removeEmptyTwins(session).catch(() => 'They do no harm.');
    return result;
  }

  /** For a task that an earlier window started. */
  resume(run: Run, sessionId: string): Promise<Result> {
    const reason = t`Its window closed before OpenCode had the prompt.`;
    return this.#findOut(run, { ...rowOf(run.task), id: sessionId }, { outcome: 'interrupted', reason });
  }

  /** The prompt may or may not have arrived. It is never sent again: the server is asked. */
  async #findOut(run: Run, session: Session, ifNeverArrived: Result): Promise<Result> {
    const hasArrived = () => this.#hasPrompt(session);
    try {
      if ((await hasArrived()) || (await sleep(ARRIVAL_MS).then(hasArrived)))
        return await this.#follow(run, session);
      await run.begin({ sessionId: undefined });
      await this.opencode.remove(session);
      return ifNeverArrived;
    } catch (error) {
      return { outcome: 'interrupted', reason: t`What became of it is not known. ${messageOf(error)}` };
    }
  }

  /** A false start may have got as far as making a session, which nobody took note of. */
  async #removeEmptyTwins({ title, folder, updatedAt }: Session): Promise<void> {
    const { store } = this.host;
    const twins = store.sessions.filter(
      (each) => isTask(each) && each.state === 'idle' && each.title === title && each.folder === folder,
    );
    for (const twin of twins.filter((each) => each.updatedAt <= updatedAt))
      if (!(await this.#hasPrompt(twin))) await this.opencode.remove(twin);
  }

  async #hasPrompt(session: Session): Promise<boolean> {
    await this.opencode.loadTurns(session, 'newest');
    return this.host.store.transcript(session.id).turns.length > 0;
  }

  async #follow({ signal }: Run, session: Session): Promise<Result> {
    const { store, report } = this.host;
    const { promise, resolve } = Promise.withResolvers<Result>();
    function look(): void {
      const result = resultOf(store, session.id);
      if (result) resolve(result);
    }
    const stop = () => void this.opencode.stop(session).catch(report);
    const watching = store.onSession(({ before, after }) => (after ?? before)?.id === session.id && look());
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();
    look();
    return promise.finally(() => {
      watching.dispose();
      signal.removeEventListener('abort', stop);
    });
  }
}

function resultOf(store: Store, sessionId: string): Result | undefined {
  const session = store.session(sessionId);
  if (!session) return { outcome: 'stopped', reason: t`Its session was deleted.` };
  if (!isOutcome(session.state)) return undefined;
  const answer = answerIn(store.transcript(sessionId).turns[0]?.parts ?? []);
  return { outcome: session.state, reason: session.detail, answer };
}
