import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import { messageOf } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { waitFor } from '../common/wait-for.ts';
import { isOutcome } from '../model/session.ts';
import type { SourceStore } from '../model/source-store.ts';
import { runOf } from '../model/task.ts';
import { answerIn } from '../model/turn.ts';
import { Unreachable } from '../sources/opencode/connection/endpoint.ts';
import type { OpenCodeSource } from '../sources/opencode/index.ts';
import type { SourceHost } from '../sources/source.ts';
import type { RunContext, RunEnding } from './runner.ts';
import { FalseStart } from './runner.ts';

/** OpenCode accepts a prompt a moment before it stores it. */
const ARRIVAL_MS = 3000;
/** How long a service that has started again may take to resume a turn. */
const RESUMING_MS = 3000;
const RECONNECTS = { retries: 4, minTimeout: 250 };

/** Runs tasks as sessions on one OpenCode server, where they outlast the engine. */
export class ServerRunner {
  constructor(
    private readonly host: Pick<SourceHost, 'store' | 'log' | 'report'>,
    private readonly opencode: OpenCodeSource,
  ) {}

  async start(context: RunContext): Promise<RunEnding> {
    const { id: taskId, title, access, agent, prompt } = context.task;
    const { workdir: folder, model } = runOf(context.task);
    const { id } = await this.opencode
      .create({ folder, title, access, model, agent, kind: 'task', taskId })
      .catch((error) => Promise.reject(asFalseStart(error)));
    try {
      await context.recordSession({ sessionId: id });
    } catch (error) {
      await this.#remove(id);
      throw error;
    }
    const failure = await this.opencode.send({ id }, prompt).catch(asFalseStart);
    const ending = await (failure ? this.#findOut(context, id, failure) : this.#follow(context, id));
    // A start that was cut short may have made a session that was never recorded.
    for (const stray of this.host.store.sessions)
      if (stray.taskId === taskId && stray.id !== id && stray.state === 'idle') void this.#remove(stray.id);
    // The server can also die between accepting a prompt and storing it.
    const mayLackPrompt = ending.outcome === 'interrupted' && !ending.turnId;
    return mayLackPrompt ? this.#findOut(context, id, new FalseStart(ending.reason ?? '')) : ending;
  }

  /** For a turn that an earlier engine began, or that began without the queue. */
  resume(context: RunContext, sessionId: string): Promise<RunEnding> {
    if (this.host.store.heldTurns(sessionId).length > 0) return this.#follow(context, sessionId);
    return this.#findOut(context, sessionId, new FalseStart(t`OpenCode never got the prompt.`));
  }

  /** The prompt may or may not have arrived. The server is asked, and only if it lacks it is `cause` thrown. */
  async #findOut(context: RunContext, id: string, cause: Error): Promise<RunEnding> {
    const hasPrompt = () =>
      pRetry(
        async () => {
          await this.opencode.prepare(runOf(context.task).workdir);
          await this.opencode.loadTurns({ id }, 'newest');
          return this.host.store.heldTurns(id).length > 0;
        },
        { ...RECONNECTS, shouldRetry: ({ error }) => error instanceof Unreachable },
      );
    try {
      const hasArrived =
        (await hasPrompt()) || (cause instanceof FalseStart && (await sleep(ARRIVAL_MS).then(hasPrompt)));
      if (hasArrived) return await this.#follow(context, id);
    } catch (error) {
      return { outcome: 'interrupted', reason: t`What became of it is not known. ${messageOf(error)}` };
    }
    await context.forgetSession();
    await this.#remove(id);
    throw cause;
  }

  async #follow({ task, signal }: RunContext, id: string): Promise<RunEnding> {
    const { store, report } = this.host;
    const stop = () =>
      pRetry(() => this.opencode.stop({ id }), RECONNECTS).catch(
        (error) => store.session(id) && report(error),
      );
    const retained = store.retainTranscript(id);
    signal.addEventListener('abort', stop);
    try {
      do {
        if (signal.aborted) void stop();
        await this.#untilOver(id);
      } while (await this.#isResumed(id, runOf(task).workdir));
      return endingOf(store, id);
    } finally {
      signal.removeEventListener('abort', stop);
      retained.dispose();
    }
  }

  /** A session that is idle with a turn in it has yet to be found working or cut off. */
  #untilOver(id: string): Promise<unknown> {
    const { store } = this.host;
    return waitFor([store.onSession], () => isOutcome(store.session(id)?.state ?? 'interrupted'));
  }

  /** A task keeps its place, its files and its time limit while the 2.x service comes back to resume its turn. */
  async #isResumed(id: string, folder: string): Promise<boolean> {
    const { store, log } = this.host;
    const isCutOff = () => store.session(id)?.state === 'interrupted';
    if (!isCutOff() || !this.opencode.resumesTurns) return false;
    try {
      await this.opencode.prepare(folder);
      return (await waitFor([store.onSession], () => !isCutOff(), RESUMING_MS)) === true;
    } catch (error) {
      log.warn(`A task’s turn was not resumed: ${messageOf(error)}`);
      return false;
    }
  }

  #remove(id: string): Promise<void> {
    return this.opencode
      .remove({ id })
      .catch((error) => this.host.log.warn(`An empty session stays in OpenCode: ${messageOf(error)}`));
  }
}

const asFalseStart = (error: Error): Error =>
  error instanceof Unreachable ? new FalseStart(error.message, ...error.remedies) : error;

function endingOf(store: SourceStore, sessionId: string): RunEnding {
  const session = store.session(sessionId);
  if (!session || !isOutcome(session.state))
    return { outcome: 'interrupted', reason: t`OpenCode no longer has this session.` };
  const turns = store.heldTurns(sessionId);
  const last = turns.at(-1);
  return {
    outcome: session.state,
    reason: session.detail,
    answer: answerIn(last?.parts ?? []),
    turnId: last?.id,
    followUp: turns.length > 1 ? last?.prompt : undefined,
  };
}
