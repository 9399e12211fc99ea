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
    const { home, store, changes, report } = this.#host;
    return this.#runs.add(async () => {
      if (this.#isClosed) return;
      try {
        await copyFiles(storage, home);
        for (const { id, parentId } of store.sessions)
          if (!parentId && !store.summaries.has(id)) changes.restoreSummary(id);
        await this.#takeTasks(storage, user);
      } catch (error) {
        report(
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

  async #takeTasks(storage: string, user: UserSettings): Promise<void> {
    const { tasks, queue } = this.#host;
    const paths = firstReleasePaths(storage);
    const taken: { file: string; task: Task }[] = [];
    for (const file of await taskFilesIn(paths.tasks)) {
      const mine = file.endsWith('.taken')
        ? file
        : await this.#claim(file, () => void this.run(storage, user));
      const first = mine && (await this.#read(mine));
      if (mine && first) taken.push({ file: mine, task: await this.#withTurnId(fromFirstTask(first, user)) });
    }
    const isOnServer = (task: Task) => runOf(task).state === 'working' && runOf(task).sessionId !== undefined;
    const mayNeedKeeper = [...tasks.active, ...taken.map(({ task }) => task)].some(isOnServer);
    const keeperUrl =
      mayNeedKeeper && !user.server.serverUrl ? await this.#holdKeeper(paths.keeper) : undefined;

    // All at once, so that the queue never sees a task without those that it has to wait for.
    const saving = taken.map(async ({ file, task }) => {
      const known = tasks.get(task.id);
      await tasks.put(
        known ?? (keeperUrl && isOnServer(task) ? { ...task, server: { serverUrl: keeperUrl } } : task),
      );
      await rm(file, { force: true });
    });
    if (keeperUrl) this.#keepers.add(keeperUrl);
    this.#releaseKeepers();
    if (taken.length > 0) queue.recover();
    await Promise.all(saving);
  }

  /** An open window keeps its tasks. Any other's are claimed by a rename, which only one claimant can win. */
  async #claim(file: string, onWindowGone: () => void): Promise<string | undefined> {
    const [window = ''] = basename(file).split('.');
    if (this.#connections.has(window)) return undefined;
    const socket = await connectToWindow(window);
    if (!socket) return rename(file, `${file}.taken`).then(() => `${file}.taken`, unlessAbsent);
    this.#connections.set(window, socket);
    socket.on('close', () => this.#connections.delete(window) && onWindowGone());
    return undefined;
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
