// A window's way to the engine, in a process that a test can kill. Its parent sends it tasks.
// Usage: stand-in-window.cjs <package root> <storage> <settings as JSON>

import { EngineClient } from '../../src/client/engine-client.ts';
import { EngineWatcher } from '../../src/client/engine-watcher.ts';
import { messageOf } from '../../src/common/errors.ts';
import type { EditorSettings, TaskRequest } from '../../src/protocol/engine.ts';

const [root = '', storage = '', json = ''] = process.argv.slice(2);
const settings: EditorSettings = JSON.parse(json);
const place = { home: process.env.PATCHBAY_HOME ?? '', env: process.env };

const client = new EngineClient({
  ...place,
  root,
  log: console,
  editor: {
    describe: async () => ({ settings, storage, documents: { unsaved: [], open: [] } }),
    answer: async () => undefined,
  },
});
new EngineWatcher(client, {
  ...place,
  storage,
  hrack: { path: () => undefined, transport: () => 'auto' },
  folders: () => settings.folders.map(({ path }) => path),
  serverUrl: () => undefined,
  report: console.error,
});

process.on('message', (request: TaskRequest) =>
  client.call('task.submit', request).then(
    () => process.send?.({ id: request.id }),
    (error) => process.send?.({ id: request.id, refusal: messageOf(error) }),
  ),
);
