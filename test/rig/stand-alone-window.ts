/** A window in a process of its own, for a test to kill. Usage: <storage> <keeper> <program> <folder> <prompt> */
import { Store } from '../../src/model/store.ts';
import { OpenCodeSource } from '../../src/sources/opencode/index.ts';

const [storage = '', keeperScript = '', program, folder = '', prompt = ''] = process.argv.slice(2);
const source = new OpenCodeSource(
  { store: new Store(), log: console, storage, env: process.env, report: console.error },
  { path: () => program, serverUrl: () => undefined, serverPassword: async () => undefined, keeperScript },
);
await source.send(
  await source.create({ folder, title: 'Stand-alone', access: 'opencode', kind: 'task' }),
  prompt,
);
