import { readFile, rename, rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { basename } from 'node:path';
import PQueue from 'p-queue';
import type { ChangeTracker } from '../../changes/change-tracker.ts';
import { JournalStore } from '../../changes/journal-store.ts';
import { messageOf, UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { UserSettings } from '../../model/settings.ts';
import type { SourceStore } from '../../model/source-store.ts';
import { journalIdOf, runOf, type Task, withRun } from '../../model/task.ts';
import { unlessAbsent } from '../../platform/files.ts';
import { parseJson } from '../../platform/json.ts';
import type { TaskQueue } from '../../tasks/queue.ts';
import { setAsideDamaged } from '../../tasks/task-files.ts';
import type { TaskStore } from '../../tasks/task-store.ts';
import type { SecretStore } from '../secret-store.ts';
import type { Sources } from '../sources.ts';
import { copyFiles } from './copy-files.ts';
import { connectToWindow, holdKeeper } from './first-processes.ts';
import { firstReleasePaths, taskFilesIn } from './first-release.ts';
import { FirstTask, fromFirstTask } from './first-task.ts';

interface MigrationHost {
  readonly home: string;
  readonly store: SourceStore;
  readonly tasks: TaskStore;
  readonly queue: TaskQueue;
  readonly changes: ChangeTracker;
  readonly secrets: SecretStore;
  readonly sources: Sources;
  report(error: UserError): void;
}

/** Takes over what release 0.1 left in an editor's storage. Every step can be killed and run again. */
export class Migration {
  readonly #host: MigrationHost;
  readonly #runs = new PQueue({ concurrency: 1 });
  /** To windows of that release that are still open, by name, and to its keepers, by URL. */
  readonly #connections = new Map<string, Socket>();
  readonly #keepers = new Set<string>();
  #isClosed = false;

  constructor(host: MigrationHost) {
    this.#host = host;
    host.tasks.onChange(() => this.#releaseKeepers());
  }

  run(storage: string, user: UserSettings): Promise<void> {
    return this.#runs.add(async () => {
      if (this.#isClosed) return;
      try {
        // A window writes until it goes, so its files are copied only once its tasks are claimed.
        const claimed = await this.#claimTasks(storage, () => void this.run(storage, user));
        if (await copyFiles(storage, this.#host.home)) await this.#showCopies();
        await this.#takeTasks(claimed, storage, user);
      } catch (error) {
        this.#host.report(
          new UserError(
            t`Patchbay could not take over the last release’s data, and will try again. ${messageOf(error)}`,
          ),
        );
      }
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#runs.onIdle();
    for (const socket of this.#connections.values()) socket.destroy();
  }

  /** An open window keeps its tasks. Any other's are claimed by a rename, which only one claimant can win. */
  async #claimTasks(storage: string, onMore: () => void): Promise<string[]> {
    const list = () => taskFilesIn(firstReleasePaths(storage).tasks);
    const windowOf = (file: string) => basename(file).split('.')[0] ?? '';
    const gone = new Set<string>();
    const open = new Set<string>();
    // Each round sees what a window wrote just before it went, and what another window won meanwhile.
    for (let files = await list(); ; files = await list()) {
      const unclaimed = files.filter((file) => !isClaimed(file) && !open.has(windowOf(file)));
      if (unclaimed.length === 0) return files.filter(isClaimed);
      for (const file of unclaimed) {
        const window = windowOf(file);
        if (!gone.has(window) && !open.has(window))
          ((await this.#watchWindow(window, onMore)) ? open : gone).add(window);
        if (gone.has(window)) await rename(file, `${file}.taken`).catch(unlessAbsent);
      }
    }
  }

  /** Resolves to whether it is open. */
  async #watchWindow(name: string, onGone: () => void): Promise<boolean> {
    if (this.#connections.has(name)) return true;
    const socket = await connectToWindow(name);
    if (!socket) return false;
    this.#connections.set(name, socket);
    socket.on('close', () => this.#connections.delete(name) && onGone());
    return true;
  }

  /** The sources may have listed a session before its files arrived. */
  async #showCopies(): Promise<void> {
    const { store, changes, sources } = this.#host;
    for (const { id, parentId } of store.sessions) if (!parentId) changes.restoreSummary(id);
    await sources.hrack.restoreTurns();
  }

  async #takeTasks(files: readonly string[], storage: string, user: UserSettings): Promise<void> {
    const { tasks, queue } = this.#host;
    const taken: { file: string; task: Task }[] = [];
    for (const file of files) {
      const first = await this.#read(file);
      if (first) taken.push({ file, task: await this.#withTurnId(fromFirstTask(first, user)) });
    }
    const isOnServer = (task: Task) => runOf(task).state === 'working' && runOf(task).sessionId !== undefined;
    const mayNeedKeeper = [...tasks.active, ...taken.map(({ task }) => task)].some(isOnServer);
    const keeperUrl =
      mayNeedKeeper && !user.server.serverUrl
        ? await this.#holdKeeper(firstReleasePaths(storage).keeper)
        : undefined;

    try {
      // One by one, so that no engine, this or the next, sees a task without those that it has to wait for.
      for (const { file, task } of inQueueOrder(taken)) {
        const server = keeperUrl && isOnServer(task) ? { serverUrl: keeperUrl } : task.server;
        await tasks.put(tasks.get(task.id) ?? { ...task, server });
        await rm(file, { force: true });
      }
    } finally {
      if (keeperUrl) this.#keepers.add(keeperUrl);
      this.#releaseKeepers();
      if (taken.length > 0) queue.recover();
    }
  }

  async #read(file: string): Promise<FirstTask | undefined> {
    const first = FirstTask.safeParse(parseJson(await readFile(file, 'utf8'))).data;
    if (!first) this.#host.report(await setAsideDamaged(file));
    return first;
  }

  /** That release did not note a task's turn, under which its changed files are listed. */
  async #withTurnId(task: Task): Promise<Task> {
    const journalId = journalIdOf(task);
    const summary = journalId && (await new JournalStore(this.#host.home).summaryOf(journalId));
    return withRun(task, { turnId: summary ? Object.keys(summary.turns)[0] : undefined });
  }

  async #holdKeeper(folder: string): Promise<string | undefined> {
    const keeper = await holdKeeper(folder);
    if (!keeper) return undefined;
    this.#connections.get(keeper.serverUrl)?.destroy();
    this.#connections.set(keeper.serverUrl, keeper.socket);
    await this.#host.secrets.setPassword(keeper.serverUrl, keeper.password);
    return keeper.serverUrl;
  }

  #releaseKeepers(): void {
    for (const url of this.#keepers) {
      if (this.#host.tasks.active.some(({ server }) => server.serverUrl === url)) continue;
      this.#keepers.delete(url);
      this.#connections.get(url)?.destroy();
    }
  }
}

const isClaimed = (file: string) => file.endsWith('.taken');

/** Those that have begun, and then the queued ones by rank, each behind the one that it is to run after. */
function inQueueOrder<T extends { task: Task }>(taken: readonly T[]): T[] {
  const isQueued = ({ task }: T) => Number(runOf(task).state === 'queued');
  const left = new Set(taken.toSorted((a, b) => isQueued(a) - isQueued(b) || a.task.rank - b.task.rank));
  const withFirst = (each?: T): T[] =>
    each && left.delete(each)
      ? [...withFirst(taken.find(({ task }) => task.id === each.task.after)), each]
      : [];
  return [...left].flatMap(withFirst);
}
