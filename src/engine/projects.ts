import type { ChangeTracker } from '../changes/change-tracker.ts';
import { UserError, Warning } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { isInside, movePath } from '../common/paths.ts';
import type { ProjectSettings } from '../model/profiles.ts';
import { runOf, sessionIdOf, withRun } from '../model/task.ts';
import { realFolder } from '../sources/opencode/real-folder.ts';
import { StorageError, type TaskStore } from '../tasks/task-store.ts';
import type { Client } from './client.ts';
import type { SettingsStore } from './settings-store.ts';
import type { Sources } from './sources.ts';

interface ProjectsHost {
  readonly settings: SettingsStore;
  readonly tasks: TaskStore;
  readonly changes: ChangeTracker;
  readonly sources: Sources;
  report(error: UserError): void;
}

/** Decides which folders agents may work in, and follows a folder that is renamed. */
export class Projects {
  readonly #host: ProjectsHost;

  constructor(host: ProjectsHost) {
    this.#host = host;
  }

  /** The settings for work that a client asks for in a folder. On the command line, to name a folder is to trust it. */
  async enter(spelled: string, client: Client): Promise<{ folder: string; settings: ProjectSettings }> {
    const { settings, sources } = this.#host;
    const folder = await realFolder(spelled);
    if (!client.editor) {
      await this.followRename(folder);
      settings.trust(folder);
      await settings.save().catch((error) => Promise.reject(new StorageError(error)));
    }
    if (!settings.isTrusted(folder))
      throw new UserError(
        t`This folder is not trusted, and starting an agent here would run its plugins and commands.`,
        'trust-folder',
      );
    sources.useEnvironment(client.env);
    return { folder, settings: settings.forFolder(folder, client.editor?.settings) };
  }

  /** Moves tasks and their undo to a folder's new path. The folder is renamed last, so that a second try finishes it. */
  async followRename(to: string): Promise<void> {
    const { settings, tasks, changes, report } = this.#host;
    const from = settings.formerPathOf(to);
    if (!from) return;
    const move = (path: string) => movePath(path, from, to);
    for (const task of tasks.all.filter(({ project }) => isInside(from, project))) {
      const sessionId = sessionIdOf(task);
      if (sessionId) await changes.relocate(sessionId, from, to);
      const moved = { ...task, project: move(task.project), files: task.files.map(move) };
      await tasks.put(withRun(moved, { workdir: move(runOf(task).workdir) }));
    }
    settings.rename(from, to);
    report(
      new Warning(
        t`${from} is now ${to}. Its tasks and their undo have moved along. OpenCode keeps its conversations under the old path, so they can be continued only there.`,
      ),
    );
  }
}
