import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { readdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { folderKey } from '../common/paths.ts';
import { writeAtomic } from '../platform/atomic-write.ts';
import { parseJson } from '../platform/json.ts';
import type { SourceHost } from '../sources/source.ts';
import { Presence } from './presence.ts';
import { Task } from './task.ts';

const FILE_NAME = /^(?<owner>\d+-\d+)\.(?<rest>[\da-z-]+\.json)$/;
const FromNewerVersion = z.object({ version: z.number().check(z.gt(1)) });

/**
 * One file per task, named after the window that owns it. Only the owner writes it, and taking over from
 * a window that is gone is a rename, which only one window can win.
 */
export class Records {
  readonly #presence = new Presence();
  readonly #writes = new Map<string, Promise<unknown>>();

  constructor(private readonly host: SourceHost) {}

  /** Without `fsync` a write outlasts the process, but maybe not a power cut. */
  save(task: Task, { fsync } = { fsync: true }): Promise<void> {
    return this.#inTurn(task, async (file) => {
      mkdirSync(this.#directoryOf(task.folder), { recursive: true, mode: 0o700 });
      await writeAtomic(file, JSON.stringify(task), { fsync });
    });
  }

  remove(task: Task): Promise<void> {
    return this.#inTurn(task, (file) => rm(file, { force: true }));
  }

  /** Takes over the folder's tasks that have no window. Calls back when there may be more. */
  async adopt(folder: string, onMore: () => void): Promise<Task[]> {
    const directory = this.#directoryOf(folder);
    const me = await this.#presence.name;
    const names = await readdir(directory).catch(() => []);
    const files = names.map((name) => FILE_NAME.exec(name)?.groups ?? {});
    const tasks: Task[] = [];
    for (const [owner, owned] of Map.groupBy(files, (file) => file.owner)) {
      if (!owner || owner === me || (await this.#presence.watch(owner, onMore))) continue;
      for (const { rest } of owned) {
        const task = await this.#take(join(directory, `${owner}.${rest}`), join(directory, `${me}.${rest}`));
        if (task) tasks.push(task);
      }
    }
    return tasks;
  }

  async close(): Promise<void> {
    await Promise.all(this.#writes.values());
    this.#presence.leave();
  }

  async #take(theirs: string, mine: string): Promise<Task | undefined> {
    const text = await rename(theirs, mine).then(
      () => readFile(mine, 'utf8').catch(() => ''),
      () => undefined,
    );
    if (text === undefined) return undefined;
    const value = parseJson(text);
    const task = Task.safeParse(value).data;
    if (task || FromNewerVersion.safeParse(value).success) return task;
    await rename(mine, `${mine}.damaged`);
    this.host.report(new UserError(t`A task’s record is damaged. What is left of it is in ${mine}.damaged.`));
    return undefined;
  }

  #inTurn({ id, folder }: Task, write: (file: string) => Promise<void>): Promise<void> {
    const writing = Promise.all([this.#presence.name, this.#writes.get(id)]).then(([me]) =>
      write(join(this.#directoryOf(folder), `${me}.${id.slice('task:'.length)}.json`)),
    );
    const settled: Promise<unknown> = Promise.allSettled([writing]).then(
      () => this.#writes.get(id) === settled && this.#writes.delete(id),
    );
    this.#writes.set(id, settled);
    return writing;
  }

  #directoryOf(folder: string): string {
    const digest = createHash('sha256').update(folderKey(folder)).digest('hex');
    return join(this.host.storage, 'tasks', digest.slice(0, 16));
  }
}
