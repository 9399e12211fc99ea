import { messageOf } from '../../common/errors.ts';
import type { Log } from '../../common/log.ts';
import type { Release } from '../../platform/release.ts';
import type { OpenCodeSource } from '../../sources/opencode/index.ts';
import type { Source } from '../../sources/source.ts';
import type { TaskStore } from '../../tasks/task-store.ts';
import type { Client, HandlersOf } from '../client.ts';
import type { Projects } from '../projects.ts';
import type { SettingsStore } from '../settings-store.ts';
import type { Sources } from '../sources.ts';

interface SourceParts {
  readonly sources: Sources;
  readonly projects: Projects;
  readonly settings: SettingsStore;
  readonly tasks: TaskStore;
  readonly log: Log;
  readonly home: string;
  readonly release: Release;
}

/** What clients ask of a source itself, for no session in particular. */
export function sourceHandlers(parts: SourceParts): HandlersOf<'sources' | 'folder' | 'hrack'> {
  const { sources, projects, settings, log } = parts;
  const userOf = ({ editor }: Client) => editor?.settings.user ?? settings.user;

  async function enter(spelled: string, client: Client) {
    const { folder, settings } = await projects.enter(spelled, client);
    return { folder, user: settings.user, opencode: sources.opencode.of(settings.user.server) };
  }

  /** A window also shows sessions of folders that are not its own, whose server has them loaded already. */
  function listing(folder: string, client: Client): OpenCodeSource | undefined {
    const own = sources.opencode.of(userOf(client).server);
    return [own, ...sources.opencode.all].find((source) => source.hasSessionIn(folder));
  }

  return {
    'sources.whenCurrent': () => sources.whenCurrent(),

    async 'sources.reconnect'(_, client) {
      sources.useEnvironment(client.env);
      await Promise.all([sources.opencode.of(userOf(client).server).reconnect(), sources.hrack.reconnect()]);
    },

    async 'sources.diagnose'(_, client) {
      const { server, runner } = userOf(client);
      const findings = (source: Source) => source.diagnose().catch((error) => [messageOf(error)]);
      const [opencode, hrack] = await Promise.all([
        findings(sources.opencode.of(server)),
        findings(sources.hrack),
      ]);
      return diagnose(parts, { OpenCode: opencode, HRack: hrack }, runner);
    },

    async 'folder.prepare'({ folder: spelled }, client) {
      const { folder, opencode } = await enter(spelled, client);
      await opencode.prepare(folder);
    },

    async 'folder.anticipateTask'({ folder: spelled, isTyping }, client) {
      const { folder, user, opencode } = await enter(spelled, client);
      if (isTyping) return opencode.anticipateTask(folder);
      const preparing =
        user.runner === 'cli' ? sources.oneShot.prepare(user.server, folder) : opencode.prepare(folder);
      await preparing.catch((error) => log.info(`Not ready ahead of a task: ${messageOf(error)}`));
    },

    async 'folder.catalog'({ folder }, client) {
      const foreign = settings.isTrusted(folder) ? undefined : listing(folder, client);
      return (foreign ?? (await enter(folder, client)).opencode).catalog(folder);
    },

    async 'folder.loadOlder'({ folder }, client) {
      await listing(folder, client)?.loadOlderSessions(folder);
    },

    'hrack.installations': () => sources.hrack.installations(),
    'hrack.models': ({ installationId }) => sources.hrack.models(installationId),
    async 'hrack.create'({ folder, ...tab }, client) {
      await projects.enter(folder, client);
      return (await sources.hrack.create({ ...tab, folder })).id;
    },
  };
}

function diagnose(
  { release, home, settings, tasks }: SourceParts,
  found: Record<string, string[]>,
  runner: string,
) {
  return {
    Engine: [
      `Patchbay ${release.version} on Node ${process.versions.node}, process ${process.pid}`,
      `Data: ${home}`,
    ],
    ...found,
    Tasks: [
      `Runner: ${runner}, ${settings.user.concurrency} at a time`,
      `${tasks.active.length} queued or running, ${tasks.all.length - tasks.active.length} ended`,
    ],
  };
}
