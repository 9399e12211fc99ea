import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import pRetry from 'p-retry';
import * as z from 'zod/mini';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { folderKey } from '../common/paths.ts';
import { isActive } from '../model/session.ts';
import { runOf, Task, withRun } from '../model/task.ts';
import { fileNameOf } from '../platform/file-name.ts';
import { pathsIn, unlessAbsent } from '../platform/files.ts';
import { parseJson, writePrivate } from '../platform/json.ts';

const FromNewerVersion = z.object({ version: z.number().check(z.gt(2)) });

/** One file for each task, in a folder for its project. */
export class TaskFiles {
  readonly #root: string;

  constructor(home: string) {
    this.#root = join(home, 'tasks');
  }

  async save(task: Task): Promise<void> {
    await writePrivate(this.#fileOf(task), task, { fsync: true });
    await rm(stopNoteOf(this.#fileOf(task)), { force: true });
  }

  /** For a disk that has no room for the record, but still takes an empty file. */
  noteStopped(task: Task): Promise<void> {
    return writeFile(stopNoteOf(this.#fileOf(task)), '');
  }

  async remove(task: Task): Promise<void> {
    for (const file of [this.#fileOf(task), stopNoteOf(this.#fileOf(task))]) await rm(file, { force: true });
  }

  /** These projects' tasks, or all. A file that cannot be read now is an error, and is never called damaged. */
  async read(projects?: readonly string[]): Promise<{ tasks: Task[]; damaged: string[] }> {
    const folders = projects?.map((project) => this.#folderOf(project)) ?? (await pathsIn(this.#root));
    const files = new Set((await Promise.all(folders.map(pathsIn))).flat());
    const [tasks, damaged]: [Task[], string[]] = [[], []];
    for (const file of files.values().filter((each) => /^[\da-z-]+\.json$/.test(basename(each)))) {
      const text = await pRetry(() => readFile(file, 'utf8').catch(unlessAbsent), {
        retries: 4,
        minTimeout: 50,
      });
      const value = parseJson(text ?? '');
      const task = Task.safeParse(value).data;
      const wasStopped = task && isActive(runOf(task).state) && files.has(stopNoteOf(file));
      if (task) tasks.push(wasStopped ? withRun(task, { state: 'stopped' }) : task);
      else if (text !== undefined && !FromNewerVersion.safeParse(value).success) damaged.push(file);
    }
    return { tasks, damaged };
  }

  #fileOf({ id, project }: Task): string {
    return join(this.#folderOf(project), `${id.slice('task:'.length)}.json`);
  }

  #folderOf(project: string): string {
    return join(this.#root, fileNameOf(folderKey(project)));
  }
}

const stopNoteOf = (file: string) => `${file}.stopped`;

/** Resolves to what the user is to be told. */
export async function setAsideDamaged(file: string): Promise<UserError> {
  await rename(file, `${file}.damaged`);
  return new UserError(t`A task’s record is damaged. What is left of it is in ${file}.damaged.`);
}
