import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Changes } from '../../src/changes/index.ts';
import { describeTool } from '../../src/sources/tool-call.ts';

/** Review and undo for one window. `unsaved` holds the editor's unsaved buffers by path. */
export function watchChanges({ store, storage }, source, unsaved = new Map()) {
  const changes = new Changes({
    store,
    storage,
    log: {
      info() {},
      warn(message) {
        throw new Error(message);
      },
    },
    buffers: {
      read: async (path) => unsaved.get(path),
      write: async (path, _from, to) => void unsaved.set(path, to),
    },
    openFiles: () => [],
    loadTurns: (session, page) => source.loadTurns(session, page),
  });
  return {
    changes,
    undo: ({ id }, options = {}) => changes.change(id, (edits) => edits.undo(options)),
    redo: ({ id }) => changes.change(id, (edits) => edits.redo()),
    side: ({ id }, path, side) => changes.read(id, (edits) => edits.side({ path }, side, true)),
    async files({ id }) {
      await store.changes.upToDate;
      return store.changes.of(id)?.files ?? [];
    },
  };
}

export const bytesAt = (path) => (existsSync(path) ? readFileSync(path, 'latin1') : null);

export const putBytes = (path, bytes) =>
  bytes === null ? rmSync(path, { force: true }) : writeFileSync(path, bytes, 'latin1');

let calls = 0;

/** Feeds the store one turn, as a source would. `work` gets a function that makes a tool call. */
export async function playTurn(store, session, work) {
  const head = { id: `turn-${++calls}`, startedAt: Date.now() };
  const transcript = store.transcript(session.id);
  store.putSession({ ...session, state: 'working' });
  transcript.apply({ type: 'turn', head });
  await work((name, input, effect, report = {}) => {
    const call = { ...describeTool(name, input), id: `call-${++calls}`, output: '' };
    transcript.apply({ type: 'part', turnId: head.id, part: { ...call, status: 'running' } });
    effect((file, bytes) => putBytes(join(session.folder, file), bytes));
    transcript.apply({ type: 'part', turnId: head.id, part: { ...call, ...report, status: 'done' } });
  });
  transcript.apply({ type: 'turn', head: { ...head, outcome: 'done' } });
  store.putSession({ ...session, state: 'done' });
  await store.changes.upToDate;
  return head.id;
}
