import type { Session } from '../model/session.ts';
import type { ServerSettings } from '../model/settings.ts';
import { runOf, type Task } from '../model/task.ts';
import type { Part } from '../model/turn.ts';
import { answerIn } from '../model/turn.ts';
import type { OneShot } from '../sources/opencode/run/index.ts';
import type { SourceHost } from '../sources/source.ts';
import type { RunContext, RunEnding } from './runner.ts';

/** Runs tasks as `opencode run` processes. Each shows in the store as a session under its task's id. */
export class OneShotRunner {
  readonly #byProgram = new Map<string | undefined, Promise<OneShot>>();

  constructor(private readonly host: SourceHost) {}

  async prepare(server: ServerSettings, folder: string): Promise<void> {
    await (await this.#load(server)).prepare(folder);
  }

  async start({ task, signal, recordSession }: RunContext, notice?: string): Promise<RunEnding> {
    const { id, title, access, agent, prompt } = task;
    const { workdir: folder, model } = runOf(task);
    const oneShot = await this.#load(task.server);
    const ready = await oneShot.create({ folder, title, access, agent, model, taskId: id }, signal);
    await recordSession({ oneShot: { sessionId: ready.id, rootId: ready.rootId } });

    const { store } = this.host;
    const head = { id, startedAt: Date.now(), prompt };
    const session: Session = {
      id,
      source: 'task',
      folder,
      title,
      state: 'working',
      updatedAt: head.startedAt,
      can: [],
    };
    const show = (part: Part) => store.transcript(id).apply({ type: 'part', turnId: id, part });
    store.transcript(id).apply({ type: 'turn', head });
    store.putSession(session);
    if (notice) show({ kind: 'notice', id: 'fallback', text: notice });
    const { parts, outcome, reason } = await ready.run(prompt, signal, show);
    store.transcript(id).apply({ type: 'turn', head: { ...head, outcome, reason } });
    store.putSession({ ...session, state: outcome, detail: reason });
    return { outcome, reason, answer: answerIn(parts), turnId: id };
  }

  /** For a run whose engine was killed. */
  async clearUp({ server }: Task, sessionId: string): Promise<RunEnding> {
    return (await this.#load(server)).clearUp(sessionId);
  }

  async remove(task: Task, rootId: string): Promise<void> {
    await (await this.#load(task.server)).remove(runOf(task).workdir, rootId);
  }

  #load({ opencodePath }: ServerSettings): Promise<OneShot> {
    const oneShot =
      this.#byProgram.get(opencodePath) ??
      import('../sources/opencode/run/index.ts').then(({ OneShot }) => new OneShot(this.host, opencodePath));
    this.#byProgram.set(opencodePath, oneShot);
    return oneShot;
  }
}
