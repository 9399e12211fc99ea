/** A window in a process of its own, for a test to kill. It is sent its settings and its orders. */
import { once } from 'node:events';
import { Store } from '../../src/model/store.ts';
import { newTask } from '../../src/tasks/task.ts';
import { openTasks } from './tasks-window.ts';

once(process, 'message').then(async ([{ storage, folder, orders, ...settings }]) => {
  const log = { info() {}, warn() {} };
  const host = { store: new Store(), log, storage, env: process.env, report: console.error };
  const { tasks, opencode } = openTasks(host, settings);
  opencode.watch([folder]);
  await tasks.queue.restore(folder);
  await Promise.all(orders.map((order) => tasks.queue.add(newTask(order))));
  process.send('added');
});
