import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { EngineClient } from '../../src/client/engine-client.ts';
import { serve } from '../../src/engine/serve.ts';
import { isOutcome } from '../../src/model/session.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { newTaskId } from '../../src/model/task-id.ts';
import { releaseAt } from '../../src/platform/release.ts';
import { FakeServer } from '../rig/fake-server.ts';
import { createSandbox, PROJECT_ROOT } from '../rig/sandbox.ts';

const FAKE_URL = 'http://fake.invalid';

/** The built release, so that the built `patchbay` command takes an engine in this process for its own. */
export const RELEASE = releaseAt(PROJECT_ROOT);

/** Runs a machine's engine in this process, whenever a client starts it. */
export function engineOn(sandbox, options = {}) {
  const home = sandbox.env.PATCHBAY_HOME;
  const [clients, engines, logged] = [[], [], []];
  const log = { info: (line) => logged.push(line), warn: (line) => logged.push(line) };

  async function start(release = RELEASE) {
    const engine = await serve({ home, release, env: sandbox.env, log, ...options });
    if (engine) engines.push(engine);
  }

  function client({ release = RELEASE, ...more } = {}) {
    const inProcess = { release, start: () => start(release) };
    const made = new EngineClient({ root: PROJECT_ROOT, home, env: sandbox.env, log, inProcess, ...more });
    clients.push(made);
    return withHelpers(made);
  }

  return {
    ...{ home, engines, logged, start, client },
    /** An editor window on these folders. `answers` are what it says of its files. */
    async window(
      folders,
      { user = {}, folder = {}, answers = {}, storage = join(sandbox.root, 'editor'), ...more } = {},
    ) {
      const settings = {
        user: { ...DEFAULT_SETTINGS, ...user },
        folders: folders.map((path) => ({ path, ceiling: 'opencode', profiles: [], ...folder })),
      };
      const editor = {
        describe: async () => ({ settings, storage, documents: { unsaved: [], open: [] } }),
        answer: async (method, params) => answers[method]?.(params),
      };
      const window = client({ editor, ...more });
      await window.call('sources.whenCurrent', {});
      return Object.assign(window, {
        folder: folders[0],
        configure(changes) {
          Object.assign(settings.user, changes);
          return window.call('editor.settings', settings);
        },
      });
    },
    /** As an upgrade does. The next call starts another. */
    replace: () => engines.at(-1).close('replaced'),
    async close() {
      for (const each of clients.splice(0)) each.dispose();
      await Promise.all(engines.splice(0).map((engine) => engine.close('stopped')));
    },
  };
}

function withHelpers(client) {
  const { store } = client;
  const reports = [];
  client.onEvent((event) => event.type === 'report' && reports.push(event.message));
  const rows = (title) => store.sessions.filter((each) => each.title === title);
  const row = (title) => rows(title)[0];
  return Object.assign(client, {
    ...{ reports, rows, row },
    /** Adds a task whose prompt is its title, and resolves to its id. */
    async submit(title, more = {}) {
      const request = {
        id: newTaskId(),
        folder: client.folder,
        title,
        prompt: title,
        files: [],
        caller: 'user',
        ...more,
      };
      await client.call('task.submit', request);
      return request.id;
    },
    inState: (wanted) =>
      store.sessions.flatMap((each) => (store.stateOf(each) === wanted ? each.title : [])).sort(),
    /** Waits for a task's turn to end. */
    async result(taskId) {
      await expect
        .poll(() => store.session(taskId)?.state, { timeout: 120_000 })
        .toSatisfy((state) => state && isOutcome(state));
      const [{ state, reason, answer }] = (await client.call('task.get', { taskId })).runs;
      return { outcome: state, reason, answer };
    },
    perform: async (title, more) => client.result(await client.submit(title, more)),
    reply: (requestId, kind = 'allow') => client.call('request.reply', { requestId, reply: { kind } }),
  });
}

/** A machine for one test, with a project and a fake OpenCode server. */
export function useMachine(options = {}) {
  const sandbox = createSandbox();
  const server = new FakeServer();
  const servers = new Map([[FAKE_URL, server]]);
  const folder = sandbox.folder('project', { 'a.txt': 'one\ntwo\n' });
  async function openServer({ url }, signal) {
    servers.get(url).requireUp();
    return { server: servers.get(url).open(signal), version: '1.0.0', generation: 1 };
  }
  const machine = engineOn(sandbox, { openServer, ...options });
  onTestFinished(async () => {
    await machine.close();
    sandbox.remove();
  });
  /** Waits until the task of this title has reached its model. */
  async function agent(title, on = server) {
    await expect.poll(() => on.prompts.some((prompt) => prompt.startsWith(title))).toBe(true);
    return on.agent(title);
  }
  return {
    ...machine,
    ...{ sandbox, server, servers, folder, agent },
    read: (name, from = folder) => readFileSync(join(from, name), 'utf8'),
    window: ({ folders = [folder], user, ...more } = {}) =>
      machine.window(folders, { user: { server: { serverUrl: FAKE_URL }, ...user }, ...more }),
    /** Has a task's agent turn "two" into "2" in a.txt, and finish. */
    async editAndFinish(title) {
      const file = join(folder, 'a.txt');
      const editing = await agent(title);
      editing.edit(file, 'two', '2', () =>
        writeFileSync(file, readFileSync(file, 'utf8').replace('two', '2')),
      );
      editing.finish();
    },
  };
}
