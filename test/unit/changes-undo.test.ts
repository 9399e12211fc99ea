import { mkdirSync, readdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { createPatch } from 'diff';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { linesOf } from '../../src/changes/bytes.ts';
import { JournalStore } from '../../src/changes/journal-store.ts';
import { bytesAt, putBytes, useFixture, write } from './changes-fixture.ts';

/** File times move in ticks of a few milliseconds. */
function putLater(path, bytes) {
  const time = Date.now() + 1;
  do putBytes(path, bytes);
  while (statSync(path).ctimeMs <= time);
}

const withResultInfo = {
  get resultInfo() {
    return { endedAt: Date.now() + 1 };
  },
};

it.each([
  ['with the old tail still behind it', 'new\n', 'new\nold text\n'],
  ['still at the old length', 'new and much longer\n', 'new and much '],
  ['whole', 'new and much longer\n', 'new and much longer\n'],
])('does not take a write that it saw under way, %s, for the old file', async (_, content, underWay) => {
  const fixture = useFixture({ a: 'the old text\n' });
  await fixture.turn((call) => {
    // OpenCode writes over the old bytes, and only then cuts the file to its new length.
    call(
      'write',
      { filePath: 'a', content },
      () => {
        putLater(fixture.at('a'), underWay);
        fixture.changes.noteSave(fixture.at('a'));
        putLater(fixture.at('a'), content);
      },
      withResultInfo,
    );
  });
  await fixture.undo(fixture.session);
  expect(bytesAt(fixture.at('a'))).toBe('the old text\n');
});

it('keeps a save that comes just before a write which shortens the file', async () => {
  const fixture = useFixture({ a: 'one\ntwo\n' });
  await fixture.turn((call) => {
    call('read', { filePath: 'a' }, () => {});
    putLater(fixture.at('a'), 'one\nmine\n');
    call('write', { filePath: 'a', content: 'one\n' }, (put) => put('a', 'one\n'), withResultInfo);
  });
  await fixture.undo(fixture.session);
  expect(bytesAt(fixture.at('a'))).toBe('one\nmine\n');
});

it('undoes a turn that writes the same text twice', async () => {
  const fixture = useFixture({ a: 'old\n' });
  await fixture.turn(async (call) => {
    for (const filePath of ['a', './a']) {
      call('write', { filePath, content: 'new\n' }, (put) => put('a', 'new\n'), withResultInfo);
      await fixture.files(fixture.session);
    }
  });
  await fixture.undo(fixture.session);
  expect(bytesAt(fixture.at('a'))).toBe('old\n');
});

it('keeps every user edit or reports a conflict, and redo takes undo back exactly', async () => {
  const fixture = useFixture();
  const step = fc.record({ isUser: fc.boolean(), at: fc.nat(30), removes: fc.nat(2), adds: fc.nat(2) });
  const shape = fc.record({ ending: fc.constantFrom('\n', '\r\n'), blankEvery: fc.constantFrom(2, 5, 99) });
  const outcomes = { undone: 0, conflicts: 0 };
  let run = 0;
  const property = fc.asyncProperty(
    shape,
    fc.array(step, { minLength: 2, maxLength: 6 }),
    async ({ ending, blankEvery }, steps) => {
      const [name, session] = [`file-${++run}`, { ...fixture.session, id: `session-${run}` }];
      const path = fixture.at(name);
      const original = Array.from({ length: 30 }, (_, n) => (n % blankEvery ? `old ${n}` : '') + ending);
      putBytes(path, original.join(''));
      const removedByUser = new Set();
      const typed = new Set();
      await fixture.turn(async (call) => {
        for (const [index, { isUser, at, removes, adds }] of steps.entries()) {
          const lines = linesOf(bytesAt(path));
          const added = Array.from(
            { length: adds },
            (_, n) => `${isUser ? 'user' : 'agent'} ${index}.${n}${ending}`,
          );
          const removed = lines.splice(at, removes, ...added);
          if (isUser) {
            putBytes(path, lines.join(''));
            for (const line of added) typed.add(line);
            for (const line of removed) removedByUser.add(line);
          } else write(call, name, lines.join(''));
          await fixture.changes.whenCurrent();
        }
      }, session);

      const before = bytesAt(path);
      const { conflicts, caveats } = await fixture.undo(session);
      expect(caveats).toEqual([]);
      if (conflicts.length > 0) {
        outcomes.conflicts++;
        expect(typed.size + removedByUser.size).toBeGreaterThan(0);
        return void expect(bytesAt(path)).toBe(before);
      }
      outcomes.undone++;
      const expected = [...original, ...typed].filter((line) => line !== ending && !removedByUser.has(line));
      const lines = linesOf(bytesAt(path));
      expect(lines.filter((line) => line !== ending).sort()).toEqual(expected.sort());
      expect(lines.filter((line) => line.startsWith('old'))).toEqual(
        original.filter((line) => line !== ending && !removedByUser.has(line)),
      );
      await fixture.redo(session);
      expect(bytesAt(path)).toBe(before);
    },
  );
  await fc.assert(property, { seed: 20270102, numRuns: 200 });
  // Reporting a conflict every time would keep every edit too.
  expect(outcomes.conflicts).toBeGreaterThan(0);
  expect(outcomes.undone).toBeGreaterThan(outcomes.conflicts * 3);
}, 60_000);

it('undoes turns from the latest back, and redoes them in order', async () => {
  const { turn, edit, undo, redo, session, at, files } = useFixture({ a: 'one\n' });
  await turn((call) => edit(call, 'a', 'one', 'two'));
  await turn((call) => edit(call, 'a', 'two', 'three'));
  expect(await files(session)).toMatchObject([{ added: 1, removed: 1, state: 'applied' }]);
  const seen = [];
  for (const act of [undo, undo, undo, redo, redo, redo])
    seen.push([(await act(session)).written.length, bytesAt(at('a')).trim()].join(' '));
  expect(seen).toEqual(['1 two', '1 one', '0 one', '1 two', '1 three', '0 three']);
});

it('undoes all of several calls that ended in another order than they wrote', async () => {
  const { turn, undo, session, at } = useFixture({ a: '1\n2\n3\n' });
  await turn((call) => {
    for (const [line, lateBy] of [
      ['1', 2000],
      ['2', 3000],
      ['3', 1000],
    ]) {
      const effect = (put) => put('a', bytesAt(at('a')).replace(line, `line ${line}`));
      const report = { patch: undefined, resultInfo: { endedAt: Date.now() + lateBy } };
      call('edit', { filePath: 'a', oldString: line, newString: `line ${line}` }, effect, report);
    }
  });
  await undo(session);
  expect(bytesAt(at('a'))).toBe('1\n2\n3\n');
});

it('tells apart neighbouring edits made at once, when the file between them was never seen', async () => {
  const [first, between, last] = ['1\n2\n', 'one\n2\n', 'one\ntwo\n'];
  const { turn, undo, session, at } = useFixture({ a: first });
  const report = (before, after) => ({
    patch: createPatch('a', before, after),
    get resultInfo() {
      return { endedAt: Date.now() };
    },
  });
  await turn((call) => {
    call(
      'edit',
      { filePath: 'a', oldString: '2', newString: 'two' },
      (put) => put('a', last),
      report(between, last),
    );
    call('edit', { filePath: 'a', oldString: '1', newString: 'one' }, () => {}, report(first, between));
  });
  expect(await undo(session)).toMatchObject({ conflicts: [], caveats: [] });
  expect(bytesAt(at('a'))).toBe(first);
});

it('undoes one hunk, then the rest, and shows only what is left', async () => {
  const { turn, undo, side, session, at, files } = useFixture({ a: '1\n2\n3\n4\n5\n' });
  await turn((call) => write(call, 'a', 'one\n2\n3\n5\n'));
  putBytes(at('a'), 'one\nmine\n3\n5\n');
  expect(await side(session, at('a'), 'before')).toBe('1\nmine\n3\n4\n5\n');
  expect((await undo(session, { path: at('a'), line: 1 })).written).toEqual([]);
  await undo(session, { path: at('a'), line: 3 });
  expect(bytesAt(at('a'))).toBe('one\nmine\n3\n4\n5\n');
  await undo(session);
  expect(bytesAt(at('a'))).toBe('1\nmine\n3\n4\n5\n');
  expect(await files(session)).toMatchObject([{ state: 'undone' }]);
});

it('writes no file when one has a conflict, unless told to skip it', async () => {
  const { turn, edit, undo, session, at } = useFixture({ a: 'one\n' });
  await turn((call) => {
    edit(call, 'a', 'one', 'two');
    write(call, 'new', 'made\n');
  });
  putBytes(at('new'), 'made\nmine\n');
  expect(await undo(session)).toMatchObject({ written: [], conflicts: [{ path: at('new') }], heldBack: 1 });
  expect(bytesAt(at('a'))).toBe('two\n');
  await undo(session, { skipsConflicts: true });
  expect([bytesAt(at('a')), bytesAt(at('new'))]).toEqual(['one\n', 'made\nmine\n']);
});

it('undoes in unsaved typing that has the edit, and on disk if the typing began before it', async () => {
  const { turn, edit, undo, session, at, unsaved } = useFixture({ a: '1\n2\n3\n', b: '1\n2\n3\n' });
  await turn((call) => ['a', 'b'].map((name) => edit(call, name, '1', 'one')));
  unsaved.set(at('a'), 'one\n2\nmine\n').set(at('b'), '1\n2\nmine\n');
  await undo(session);
  expect([...unsaved.values()]).toEqual(['1\n2\nmine\n', '1\n2\nmine\n']);
  expect([bytesAt(at('a')), bytesAt(at('b'))]).toEqual(['one\n2\n3\n', '1\n2\n3\n']);
});

it('names what it cannot undo', async () => {
  const { turn, undo, session, at, files } = useFixture({ big: 'x'.repeat(9 * 2 ** 20) });
  mkdirSync(at('folder'));
  await turn((call) => {
    write(call, 'big', 'x'.repeat(9 * 2 ** 20));
    call('write', '"{\\"filePath\\":\\"cut\\",\\"content\\":\\"a\n…\nz\\"}"', () => {});
    call('edit', { filePath: 'folder', oldString: 'a', newString: 'b' }, () => {});
  });
  expect((await files(session)).map(({ state }) => state)).toEqual(['unknown', 'unknown', 'unknown']);
  expect(await undo(session)).toMatchObject({
    written: [],
    caveats: [
      { path: at('big'), caveat: expect.stringContaining('limit of 8 MB') },
      { path: at('cut'), caveat: expect.stringContaining('cut short') },
      { path: at('folder'), caveat: expect.stringContaining('not a regular file') },
    ],
  });
});

it('keeps its copies private, and writes nothing from one that is damaged', async () => {
  const { turn, edit, undo, session, at, storage } = useFixture({ a: 'one\n' });
  await turn((call) => edit(call, 'a', 'one', 'two'));
  const folder = new JournalStore(storage).folderOf(session.id);
  const copies = readdirSync(folder).map((name) => join(folder, name));
  if (process.platform !== 'win32')
    expect([folder, ...copies].filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  putBytes(
    copies.find((path) => bytesAt(path) === 'one\n'),
    'on',
  );
  expect(await undo(session)).toMatchObject({
    written: [],
    caveats: [{ caveat: expect.stringContaining('damaged') }],
  });
  expect(bytesAt(at('a'))).toBe('two\n');
});

it('drops the sessions that are too old, then those past the size limit', async () => {
  const journalStore = new JournalStore(useFixture().storage);
  const hoursAgo = { latest: 0, recent: 1, surplus: 2, old: 100 };
  for (const [id, hours] of Object.entries(hoursAgo)) {
    mkdirSync(journalStore.folderOf(id), { recursive: true });
    putBytes(join(journalStore.folderOf(id), 'copy'), '0123456789');
    utimesSync(journalStore.folderOf(id), 0, Date.now() / 1000 - hours * 3600);
  }
  const left = () => Object.keys(hoursAgo).filter((id) => bytesAt(join(journalStore.folderOf(id), 'copy')));
  await journalStore.prune({ ageMs: 50 * 3600_000, bytes: 1000 });
  expect(left()).toEqual(['latest', 'recent', 'surplus']);
  await journalStore.prune({ ageMs: 50 * 3600_000, bytes: 25 });
  expect(left()).toEqual(['latest', 'recent']);
});
