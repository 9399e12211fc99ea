import { isOutcome } from '../../src/model/session.ts';
import { OpenCodeSource } from '../../src/sources/opencode/index.ts';
import { TaskSource } from '../../src/tasks/source.ts';

/** What one editor window has of tasks, with a record of every ending that it saw happen. */
export function openTasks(host, { path, keeperScript, runner = 'server' }) {
  const none = () => undefined;
  const opencode = new OpenCodeSource(host, {
    path: () => path,
    serverUrl: none,
    serverPassword: none,
    keeperScript,
  });
  const [endings, fallbacks] = [[], []];
  const tasks = new TaskSource(host, {
    opencode: async () => opencode,
    opencodePath: () => path,
    runner: () => runner,
    concurrency: () => 3,
    saveFiles: async () => {},
    onFallback: ({ message }) => fallbacks.push(message),
  });
  tasks.ledger.onChange(
    ({ before, after }) => before && after && isOutcome(after.state) && endings.push(after),
  );
  return {
    ...{ host, store: host.store, opencode, tasks, endings, fallbacks },
    task: (title) => tasks.ledger.tasks.values().find((each) => each.title === title),
    rows: (title) => host.store.sessions.filter((each) => each.title === title),
    perform: (order, signal = new AbortController().signal) => tasks.perform(order, signal),
    async close() {
      await tasks.dispose();
      await opencode.dispose();
    },
  };
}
