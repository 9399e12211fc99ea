import { renameSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { SourceStore } from '../../src/model/source-store.ts';
import { bytesAt, putBytes, useFixture, watchChanges, write } from './changes-fixture.ts';

const lines = (changes = {}) =>
  Array.from({ length: 20 }, (_, n) => (n + 1 in changes ? changes[n + 1] : `line ${n + 1}\n`)).join('');
const AGENTS = { 3: 'three\n', 9: 'nine\n', 16: 'sixteen\n' };
const counts = (files) => files.map(({ state, added, removed }) => `${state} +${added} -${removed}`);

async function useEdited() {
  const fixture = useFixture({ a: lines() });
  const turnId = await fixture.turn((call) => write(call, 'a', lines(AGENTS)));
  return { ...fixture, path: fixture.at('a'), turnId };
}

describe('after one hunk is undone', () => {
  it('undoes the rest beside an edit of the next line, and of that hunk’s own', async () => {
    const { undo, session, path } = await useEdited();
    putBytes(path, lines({ ...AGENTS, 4: 'mine\n' }));
    await undo(session, { path, line: 2 });
    putBytes(path, bytesAt(path).replace('line 3', 'mine too'));
    expect((await undo(session)).conflicts).toEqual([]);
    expect(bytesAt(path)).toBe(lines({ 3: 'mine too\n', 4: 'mine\n' }));
  });

  it('counts what is left, for the turn too, in a later window too, and all again after a redo', async () => {
    const { undo, redo, files, session, path, store, storage, turnId } = await useEdited();
    await undo(session, { path, line: 2 });
    expect(counts(store.summaries.get(session.id).turns[turnId])).toEqual(['applied +2 -2']);
    const later = watchChanges({ store: new SourceStore(), storage });
    await later.undo(session, { path, line: 8 });
    expect(counts(await later.files(session))).toEqual(['applied +1 -1']);
    await redo(session);
    await redo(session);
    expect(counts(await files(session))).toEqual(['applied +3 -3']);
  });

  it('counts what is left once the user saves it undone by hand', async () => {
    const { changes, files, session, path } = await useEdited();
    const seen = [];
    for (const text of [lines({ 9: 'nine\n', 4: 'mine\n' }), lines(), lines(AGENTS)]) {
      putBytes(path, text);
      changes.noteSave(path);
      seen.push(...counts(await files(session)));
    }
    expect(seen).toEqual(['applied +1 -1', 'undone +3 -3', 'applied +3 -3']);
  });
});

it('undoes a hunk in a file that has a conflict elsewhere', async () => {
  const { undo, session, path } = await useEdited();
  putBytes(path, lines({ ...AGENTS, 9: 'mine\n' }));
  expect(await undo(session, { path, line: 8 })).toMatchObject({ written: [], conflicts: [{ path }] });
  expect(await undo(session, { path, line: 11 })).toMatchObject({ written: [], conflicts: [] });
  await undo(session, { path, line: 15 });
  expect(bytesAt(path)).toBe(lines({ 3: 'three\n', 9: 'mine\n' }));
});

it('undoes on disk and in typing that has only some of the edits, on a line whose edit it lacks', async () => {
  const { undo, session, path, unsaved, outdatedBases } = await useEdited();
  outdatedBases.set(path, lines({ 3: 'three\n' }));
  unsaved.set(path, lines({ 3: 'three\n', 9: 'mine\n' }));
  await undo(session);
  expect([bytesAt(path), unsaved.get(path)]).toEqual([lines(), lines({ 9: 'mine\n' })]);
});

it('calls a file that the user has renamed missing, and undoes it once it is back', async () => {
  const { undo, session, path, at } = await useEdited();
  renameSync(path, at('b'));
  expect(await undo(session)).toMatchObject({ written: [], conflicts: [], missing: [{ path }] });
  renameSync(at('b'), path);
  await undo(session);
  expect(bytesAt(path)).toBe(lines());
});

it('takes the user’s edits along when it moves a file back, and forth again', async () => {
  const { turn, undo, redo, session, at } = useFixture({ a: lines() });
  const patchText = '*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-line 3\n+three\n*** End Patch';
  await turn((call) =>
    call('patch', { patchText }, (put) => [put('a', null), put('b', lines({ 3: 'three\n' }))]),
  );
  putBytes(at('b'), lines({ 3: 'three\n', 4: 'mine\n' }));
  await undo(session);
  expect(['a', 'b'].map(at).map(bytesAt)).toEqual([lines({ 4: 'mine\n' }), null]);
  putBytes(at('a'), lines({ 4: 'mine\n', 5: 'more\n' }));
  await redo(session);
  expect(['a', 'b'].map(at).map(bytesAt)).toEqual([null, lines({ 3: 'three\n', 4: 'mine\n', 5: 'more\n' })]);
});

describe('with two files undone', () => {
  async function useTwo() {
    const fixture = useFixture({ x: 'old\n', y: 'old\n' });
    await fixture.turn((call) => ['x', 'y'].map((name) => write(call, name, 'new\n')));
    return { ...fixture, contents: () => ['x', 'y'].map(fixture.at).map(bytesAt) };
  }

  it('redoes the undo that is named, and only once', async () => {
    const { undo, redo, session, at, contents } = await useTwo();
    const { undoId } = await undo(session, { path: at('x') });
    await undo(session, { path: at('y') });
    await redo(session, { undoId });
    expect((await redo(session, { undoId })).written).toEqual([]);
    expect(contents()).toEqual(['new\n', 'old\n']);
  });

  it('keeps a file that a redo skipped undone, to be redone later', async () => {
    const { undo, redo, files, session, at, contents } = await useTwo();
    await undo(session);
    putBytes(at('x'), 'mine\n');
    await redo(session, { skipsConflicts: true });
    expect((await files(session)).map(({ state }) => state)).toEqual(['undone', 'applied']);
    putBytes(at('x'), 'old\n');
    await redo(session);
    expect(contents()).toEqual(['new\n', 'new\n']);
  });
});
