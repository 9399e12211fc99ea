import { stat } from 'node:fs/promises';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { shortPath } from '../common/paths.ts';
import type { Part } from '../model/turn.ts';
import type { OpenCodeSource } from '../sources/opencode/index.ts';
import type { OneShot } from '../sources/opencode/run/index.ts';
import type { SourceHost } from '../sources/source.ts';
import { OnServer } from './on-server.ts';
import { answerIn, type Result, type Run, type Task } from './task.ts';

export type RunnerChoice = 'auto' | 'server' | 'cli';

export interface RunnerOptions {
  opencode(): Promise<OpenCodeSource>;
  opencodePath(): string | undefined;
  runner(): RunnerChoice;
  /** Puts unsaved typing on disk before a task may edit its files. */
  saveFiles(task: Task): Promise<void>;
  onFallback(cause: UserError): void;
}

/** A task that starts this soon has not waited, so its files are as they were. */
const AT_ONCE_MS = 50;

/** Runs each task on the server or as a process of its own, as the settings say. */
export class Runners {
  #oneShot?: Promise<OneShot>;

  constructor(
    private readonly host: SourceHost,
    private readonly options: RunnerOptions,
  ) {}

  /** Does ahead of time what a task in this folder would wait for. Any failure comes up again then. */
  prewarm(folder: string): void {
    const runner = this.options.runner() === 'cli' ? this.#loadOneShot() : this.options.opencode();
    runner.then((loaded) => loaded.prepare(folder)).catch(() => {});
  }

  async run(run: Run): Promise<Result> {
    const { task, signal } = run;
    if (task.sessionId && task.isOneShot) return (await this.#loadOneShot()).clearUp(task.sessionId);
    if (task.sessionId) return (await this.#onServer()).resume(run, task.sessionId);

    await this.options.saveFiles(task);
    const ready = { ...run, task: { ...task, prompt: task.prompt + (await changesSince(task)) } };
    const choice = this.options.runner();
    if (choice === 'cli') return this.#runOneShot(ready);
    try {
      return await (await this.#onServer()).run(ready);
    } catch (error) {
      const hasNoServer = error instanceof UserError && error.remedies.includes('retry-connection');
      if (choice === 'server' || !hasNoServer || signal.aborted) throw error;
      this.options.onFallback(error);
      return this.#runOneShot(ready, t`This ran as a one-shot process. ${error.message}`);
    }
  }

  async removeOneShot(folder: string, sessionId: string): Promise<void> {
    await (await this.#loadOneShot()).remove(folder, sessionId);
  }

  async #runOneShot({ task, signal, begin }: Run, notice?: string): Promise<Result> {
    const show = (part: Part) =>
      this.host.store.transcript(task.id).apply({ type: 'part', turnId: task.id, part });
    const oneShot = await this.#loadOneShot();
    const session = await oneShot.create(task, signal);
    await begin({ sessionId: session.id, isOneShot: true });
    if (notice) show({ kind: 'notice', id: 'fallback', text: notice });
    const { parts, ...ending } = await session.run(task.prompt, signal, show);
    return { ...ending, answer: answerIn(parts) };
  }

  async #onServer(): Promise<OnServer> {
    return new OnServer(this.host, await this.options.opencode());
  }

  #loadOneShot(): Promise<OneShot> {
    this.#oneShot ??= import('../sources/opencode/run/index.ts').then(
      ({ OneShot }) => new OneShot(this.host, this.options.opencodePath),
    );
    return this.#oneShot;
  }
}

/** The prompt quotes code as it was when the task was written, which a task before it may have changed. */
async function changesSince({ writtenAt, files, folder }: Task): Promise<string> {
  if (Date.now() - writtenAt < AT_ONCE_MS) return '';
  const stats = await Promise.all(files.map((file) => stat(file).catch(() => undefined)));
  const changed = files.filter((_, index) => (stats[index]?.mtimeMs ?? 0) > writtenAt);
  const names = changed.map((file) => shortPath(folder, file)).join(', ');
  return names && `\n\nChanged since this was written, so read it again first: ${names}`;
}
