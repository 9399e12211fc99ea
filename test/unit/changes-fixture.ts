import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { utf8 } from '../../src/changes/bytes.ts';
import { ChangeTracker } from '../../src/changes/change-tracker.ts';
import { SourceStore } from '../../src/model/source-store.ts';
import { textReadBy } from '../../src/sources/edits.ts';
import { advanceCall, beginCall } from '../../src/sources/tool-call.ts';
import { createSandbox } from '../rig/sandbox.ts';
import { session as sessionOf } from './model-fixtures.ts';

/** Review and undo for one window. `unsaved` holds the editor's unsaved buffers by path. */
export function watchChanges({ store, storage }, source, unsaved = new Map()) {
  const [outdatedBases, encodings] = [new Map(), new Map()];
  const [toldUser, toldAgent] = [[], []];
  const changes = new ChangeTracker({
    store,
    storage,
    log: {
      info() {},
      warn(message) {
        throw new Error(message);
      },
    },
    report: ({ message }) => toldUser.push(message),
    async tellAgent(session, text) {
      toldAgent.push(text);
      await source?.tellAgent?.(session, text);
    },
    encodingOf: async (path) => encodings.get(basename(path)) ?? 'utf8',
    isTrusted: () => true,
    journalIdOf: () => undefined,
    textReadBy,
    buffers: {
      outdatedBase: async (path) => outdatedBases.get(path),
      read: async (path) => unsaved.get(path),
      write: async (path, _from, to) => void unsaved.set(path, to),
    },
    openFiles: () => [],
    loadTurns: (session, page) => source.loadTurns(session, page),
  });
  return {
    ...{ changes, outdatedBases, encodings, toldUser, toldAgent },
    undo: ({ id }, options = {}) => changes.change(id, (edits) => edits.undo(options)),
    redo: ({ id }, options = {}) => changes.change(id, (edits) => edits.redo(options)),
    side: ({ id }, path, side) => changes.read(id, (diffs) => diffs.side({ path }, side, true)),
    async files({ id }) {
      await changes.whenCurrent();
      return store.summaries.get(id)?.files ?? [];
    },
  };
}

export const bytesAt = (path) => (existsSync(path) ? readFileSync(path, 'latin1') : null);

export const putBytes = (path, bytes) =>
  bytes === null ? rmSync(path, { force: true }) : writeFileSync(path, bytes, 'latin1');

let calls = 0;

/** Feeds the store one turn, as a source would. `work` gets a function that makes a tool call. */
async function playTurn({ store, changes }, session, work) {
  const head = { id: `turn-${++calls}`, startedAt: Date.now() };
  const transcript = store.transcript(session.id);
  store.putSession({ ...session, state: 'working' });
  transcript.apply({ type: 'turn', head });
  await work((name, input, effect, report = {}) => {
    const call = beginCall(`call-${++calls}`, name, input);
    transcript.apply({ type: 'part', turnId: head.id, part: call });
    const finish = () =>
      transcript.apply({
        type: 'part',
        turnId: head.id,
        part: advanceCall(call, { output: '', ...report, status: 'done' }),
      });
    const effects = effect((file, bytes) => putBytes(join(session.folder, file), bytes));
    return effects instanceof Promise ? effects.then(finish) : finish();
  });
  transcript.apply({ type: 'turn', head: { ...head, outcome: 'done' } });
  store.putSession({ ...session, state: 'done' });
  await changes.whenCurrent();
  return head.id;
}

/** One window on a folder of these files, with a session whose turns the test plays. */
export function useFixture(files = {}) {
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  const [folder, storage] = [sandbox.folder('project', files), join(sandbox.root, 'storage')];
  const [store, unsaved] = [new SourceStore(), new Map()];
  const session = sessionOf('one', { folder });
  const at = (name) => join(folder, name);
  const watching = watchChanges({ store, storage }, undefined, unsaved);
  return {
    ...watching,
    ...{ store, storage, session, unsaved, at },
    turn: (work, of = session) => playTurn({ store, ...watching }, of, work),
    edit: (call, filePath, oldString, newString) =>
      call('edit', { filePath, oldString, newString }, (put) =>
        put(filePath, bytesAt(at(filePath)).replace(oldString, newString)),
      ),
  };
}

export const write = (call, filePath, content) =>
  call('write', { filePath, content }, (put) => put(filePath, utf8(content)));
