import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { JournalStore } from '../../src/changes/journal-store.ts';
import { SourceStore } from '../../src/model/source-store.ts';
import { advanceCall, beginCall } from '../../src/sources/tool-call.ts';
import { bytesAt, putBytes, useFixture, watchChanges } from './changes-fixture.ts';

const done = (id, name, input, more = {}) =>
  advanceCall(beginCall(id, name, input), { status: 'done', output: '', ...more });

/** A window that opens after the work is over, and reads these calls of each session from its source. */
function openLater({ storage, session }, callsBySession) {
  const store = new SourceStore();
  // The files are older than the turn.
  const startedAt = Date.now() + 60_000;
  const source = {
    async loadTurns({ id }) {
      store.putSession({
        ...session,
        id,
        state: 'done',
        parentId: id === session.id ? undefined : session.id,
      });
      const turn = { id: 'turn', startedAt, outcome: 'done', parts: callsBySession[id] };
      store.transcript(id).apply({ type: 'page', turns: [turn] });
    },
  };
  const window = watchChanges({ store, storage }, source);
  return window.changes.catchUp(session, true).then(() => window);
}

it('finds the edits of more subagents than the store keeps transcripts for', async () => {
  const ids = Array.from({ length: 35 }, (_, index) => `sub-${index}`);
  const fixture = useFixture(Object.fromEntries(ids.map((id) => [id, 'new\n'])));
  const { files } = await openLater(fixture, {
    [fixture.session.id]: ids.map((id) => done(id, 'task', {}, { subagentId: id })),
    ...Object.fromEntries(
      ids.map((id) => [id, [done('edit', 'edit', { filePath: id, oldString: 'old', newString: 'new' })]]),
    ),
  });
  expect((await files(fixture.session)).filter(({ state }) => state === 'applied')).toHaveLength(35);
});

describe('a file that was overwritten unseen', () => {
  const on1 = (lines, end) =>
    `<path>/a</path>\n<type>file</type>\n<content>\n${lines}\n\n(${end})\n</content>`;

  async function overwriteAfter(output, ...between) {
    const fixture = useFixture({ a: 'new\n' });
    const calls = [
      done('read', 'read', { filePath: fixture.at('a') }, { output }),
      ...between,
      done('write', 'write', { filePath: 'a', content: 'new\n' }),
    ];
    const { caveats } = await (await openLater(fixture, { [fixture.session.id]: calls })).undo(
      fixture.session,
    );
    return [bytesAt(fixture.at('a')), caveats[0]?.caveat];
  }

  it.each([
    ['1.x and HRack', on1('1: one\n2: \n3:   3: x', 'End of file - total 3 lines'), 'one\n\n  3: x\n'],
    ['2.x', 'Read file a, lines 1-2\n1: one\r\n2: two\r', 'one\r\ntwo\r\n'],
  ])('comes back as the agent read it on %s', async (_, output, old) => {
    expect(await overwriteAfter(output)).toEqual([old, expect.stringContaining('what the agent read')]);
  });

  it('comes back from before an edit that followed the reading', async () => {
    const edit = done('edit', 'edit', { filePath: 'a', oldString: 'one', newString: 'uno' });
    expect((await overwriteAfter(on1('1: one', 'End of file - total 1 lines'), edit))[0]).toBe('one\n');
  });

  it.each([
    ['its start', on1('1: one', 'Showing lines 1-1 of 2. Use offset=2 to continue.')],
    ['its end', on1('2: two', 'End of file - total 2 lines')],
    ['a cut line', on1('1: on... (line truncated to 2000 chars)', 'End of file - total 1 lines')],
    ['what HRack left of it', on1('1: o\n…\no\n3: three', 'End of file - total 3 lines')],
  ])('is not replaced by %s alone', async (_, output) => {
    expect(await overwriteAfter(output)).toEqual(['new\n', expect.stringContaining('recorded nowhere')]);
  });
});

describe('a patch that moves a file onto itself', () => {
  const patchText = '*** Begin Patch\n*** Update File: a\n*** Move to: ./a\n@@\n-old\n+new\n*** End Patch';

  it.each([
    ['deletes it on 1.x', null, 'deleted'],
    ['edits it on 2.x', 'new\nrest\n', 'modified'],
  ])('%s, and is undone', async (_, left, kind) => {
    const { turn, undo, files, session, at } = useFixture({ a: 'old\nrest\n' });
    await turn((call) => call('apply_patch', { patchText }, (put) => put('a', left)));
    expect(await files(session)).toMatchObject([{ kind }]);
    await undo(session);
    expect(bytesAt(at('a'))).toBe('old\nrest\n');
  });

  it('is undone from git if no window saw the file', async () => {
    const fixture = useFixture({ a: 'old\nrest\n' });
    for (const args of [
      ['init', '--quiet'],
      ['add', 'a'],
    ])
      execFileSync('git', args, { cwd: fixture.session.folder });
    putBytes(fixture.at('a'), null);
    const { undo } = await openLater(fixture, {
      [fixture.session.id]: [done('patch', 'apply_patch', { patchText })],
    });
    expect((await undo(fixture.session)).caveats).toMatchObject([
      { caveat: expect.stringContaining('as git has it') },
    ]);
    expect(bytesAt(fixture.at('a'))).toBe('old\nrest\n');
  });
});

it('undoes and redoes from a journal in the first format', async () => {
  const { storage, session, at, undo, redo } = useFixture({ a: 'new\n', b: 'old\n' });
  const folder = new JournalStore(storage).folderOf(session.id);
  const [old, made] = ['old\n', 'new\n'].map((text) => createHash('sha256').update(text).digest('hex'));
  const edit = (name) => ({
    path: at(name),
    mode: 420,
    before: old,
    after: made,
    key: `${name}#0.0`,
    turnId: 'turn',
    order: [1, 2, 0, 0],
  });
  const files = {
    [old]: 'old\n',
    [made]: 'new\n',
    'a.2.edit': JSON.stringify(edit('a')),
    'b.2.edit': JSON.stringify(edit('b')),
    '1798761600000-7.undo': JSON.stringify({
      turnId: 'turn',
      keys: ['b#0.0'],
      writes: [{ path: at('b'), mode: 420, before: made, after: old }],
    }),
  };
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) putBytes(join(folder, name), text);
  await redo(session);
  expect(['a', 'b'].map(at).map(bytesAt)).toEqual(['new\n', 'new\n']);
  await undo(session);
  expect(['a', 'b'].map(at).map(bytesAt)).toEqual(['old\n', 'old\n']);
});
