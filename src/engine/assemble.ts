import { isDeepStrictEqual } from 'node:util';
import { ChangeTracker } from '../changes/change-tracker.ts';
import { isActive } from '../model/session.ts';
import { SourceStore } from '../model/source-store.ts';
import { journalIdOf, runOf, type Task } from '../model/task.ts';
import { textReadBy } from '../sources/edits.ts';
import type { OpenCodeSource } from '../sources/opencode/index.ts';
import { TaskQueue } from '../tasks/queue.ts';
import { selectRunner } from '../tasks/select-runner.ts';
import { TaskStore } from '../tasks/task-store.ts';
import { Webhook } from '../tasks/webhook.ts';
import type { Editors } from './editors.ts';
import { Projects } from './projects.ts';
import { Rows } from './rows.ts';
import { SecretStore } from './secret-store.ts';
import { sendReply } from './services/request-service.ts';
import { SessionService } from './services/session-service.ts';
import { TaskService } from './services/task-service.ts';
import { SettingsStore } from './settings-store.ts';
import type { SourcesHost } from './sources.ts';
import { Sources } from './sources.ts';

export interface AssemblyHost extends Pick<SourcesHost, 'log' | 'env' | 'report' | 'openServer'> {
  readonly home: string;
  readonly editors: Editors;
}

export type Parts = Awaited<ReturnType<typeof assemble>>;

/** Builds the engine's parts, from the stores up. None of them knows of sockets or of the engine's life. */
export async function assemble(host: AssemblyHost) {
  const { home, log, report, editors } = host;
  const [settings, secrets] = await Promise.all([SettingsStore.open(home), SecretStore.open(home)]);
  const store = new SourceStore();
  const tasks = new TaskStore(home, report);
  const rows = new Rows(store, tasks);
  const sources = new Sources({ ...host, storage: home, store, settings, secrets });
  const webhook = new Webhook(() => secrets.webhook ?? undefined, log);

  const changes = new ChangeTracker({
    ...{ store, log, report, textReadBy },
    storage: home,
    buffers: editors.buffers,
    openFiles: () => editors.openFiles,
    encodingOf: async (path) => (await editors.encodingOf(path)) ?? settings.forFolder(path).folder.encoding,
    isTrusted: (path) => settings.isTrusted(path),
    loadTurns: (session, page) => sources.loadTurns(session, page),
    tellAgent: async (session, text) => sources.opencode.ownerOf(session.id)?.source.tellAgent(session, text),
    journalIdOf(sessionId) {
      const task = tasks.byCurrentSession(sessionId);
      return task && journalIdOf(task);
    },
  });

  /** A turn belongs to the server on which it runs, which for a follow-up need not be the task's first. */
  function openCodeFor(task: Task): OpenCodeSource {
    const { sessionId = '' } = runOf(task);
    const owner = isActive(store.session(sessionId)?.state ?? 'idle')
      ? sources.opencode.ownerOf(sessionId)
      : undefined;
    if (owner && !isDeepStrictEqual(owner.server, task.server))
      tasks.update(task.id, { server: owner.server });
    const source = owner?.source ?? sources.opencode.of(task.server);
    if (sessionId) sources.opencode.claim(sessionId, source);
    return source;
  }

  const queue = new TaskQueue({
    ...{ store, tasks, report },
    runner: selectRunner({
      store,
      log,
      report,
      openCodeFor,
      oneShot: sources.oneShot,
      saveFiles: (task) => editors.saveFiles(task),
    }),
    concurrency: () => Math.ceil(settings.user.concurrency),
    isTrusted: (folder) => settings.isTrusted(folder),
    sendReply: (requestId, reply) => sendReply({ store, sources }, requestId, reply),
  });
  queue.onWaits((reasons) => rows.setWaitReasons(reasons));

  const projects = new Projects({ settings, tasks, changes, sources, report });
  const parts = {
    home,
    log,
    report,
    editors,
    settings,
    secrets,
    store,
    tasks,
    rows,
    sources,
    webhook,
    changes,
    queue,
    projects,
  };
  return { ...parts, sessions: new SessionService(parts), taskService: new TaskService(parts) };
}
