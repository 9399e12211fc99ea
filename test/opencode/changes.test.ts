import { chmodSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { proposalOf } from '../../src/changes/proposal.ts';
import { script } from '../rig/script.ts';
import { bytesAt, putBytes, watchChanges } from '../unit/changes-fixture.ts';
import { createOpenCodeFixture, GENERATIONS } from './fixture.ts';

const BOM = '\xef\xbb\xbf';
const AWKWARD = {
  crlf: `${BOM}  a\r\n\r\n  b\r\n  c`,
  mixed: 'a\r\nb\r\nc\nd\r\n',
  latin: 'caf\xe9\nb\n',
  whole: `${BOM}old\r\ntext\n`,
  utf16: '\xff\xfea\0\n\0',
};
const NUMBERED = Array.from({ length: 30 }, (_, index) => `    line ${index + 1};\n`).join('');
const END = { text: 'Finished.' };
const PATCH = `*** Begin Patch
*** Update File: crlf
@@
-  b
+  B
*** Delete File: mixed
*** Add File: whole
+replaced
*** Add File: 新 file
+made
*** Update File: from
*** Move to: to
@@
-    line 9;
+    nine;
*** End Patch`;

describe.each(GENERATIONS)('OpenCode %i.x', (generation) => {
  let fixture;
  let call;
  let folders = 0;
  beforeAll(async () => {
    fixture = await createOpenCodeFixture(generation);
    call = fixture.call;
    // OpenCode gives its patch tool to models of this name only, in place of edit and write.
    const file = join(fixture.sandbox.home, '.config/opencode/opencode.json');
    const { provider } = JSON.parse(readFileSync(file, 'utf8'));
    provider.local.models['gpt-5'] = provider.local.models.scripted;
    const agent = { patcher: { mode: 'subagent', description: 'Patches', model: 'local/gpt-5' } };
    const sign = `require('fs').appendFileSync(process.argv[1], 'formatted\\n')`;
    const formatter = { sign: { command: [process.execPath, '-e', sign, '$FILE'], extensions: ['.fmt'] } };
    fixture.sandbox.useModel(fixture.model.url, { provider, agent, formatter });
    // Keeps the server running between the tests' windows.
    await fixture.window().source.prepare(fixture.sandbox.folder('idle'));
  });
  const opened = [];
  afterEach(() => Promise.all(opened.splice(0).map(({ source }) => source.dispose())));
  afterAll(() => fixture.end());

  function folderWith(files) {
    const folder = fixture.sandbox.folder(`project ${++folders}`);
    for (const [name, bytes] of Object.entries(files)) putBytes(join(folder, name), bytes);
    const contents = (names = Object.keys(files)) =>
      Object.fromEntries(names.map((name) => [name, bytesAt(join(folder, name))]));
    return { folder, contents, at: (name) => join(folder, name) };
  }

  function open({ isWatching = true } = {}) {
    const window = fixture.window();
    opened.push(window);
    return { ...window, ...(isWatching && watchChanges(window.host, window.source)) };
  }

  const patching = (patchText) =>
    call.subagent(
      script({ tool: generation === 1 ? 'apply_patch' : 'patch', args: { patchText } }, END),
      'patcher',
    );

  const listed = (files) =>
    files.map(({ path, kind, added, removed }) => `${basename(path)} ${kind} +${added} -${removed}`);

  it('gives back the exact bytes of what was edited and overwritten, without git', async () => {
    const { folder, contents, at } = folderWith({ ...AWKWARD, 'made.txt': null });
    chmodSync(at('crlf'), 0o750);
    const [original, { mode }] = [contents(), statSync(at('crlf'))];
    const window = open();
    const session = await window.start(folder, [
      { tools: Object.keys(AWKWARD).map(call.read) },
      {
        tools: [
          call.edit('crlf', '  b', '  B\n  BB'),
          call.edit('crlf', '  c', '  C'),
          call.edit('mixed', 'b', 'B'),
        ],
      },
      { tools: [call.edit('latin', 'b', 'B'), call.write('whole', 'new\n'), call.write('utf16', 'b\n')] },
      call.write('made.txt', 'made\n'),
      END,
    ]);
    expect(await window.ending(session)).toBe('done');
    expect(listed(await window.files(session))).toEqual([
      'crlf modified +3 -2',
      'latin modified +1 -1',
      'made.txt added +1 -0',
      'mixed modified +1 -1',
      'utf16 modified +1 -1',
      'whole modified +1 -2',
    ]);
    const edited = contents();
    expect([edited.latin, edited.utf16]).toEqual(['caf\xe9\nB\n', '\xff\xfeb\0\n\0']);
    expect(await window.undo(session)).toMatchObject({ conflicts: [], caveats: [] });
    expect(contents()).toEqual(original);
    expect(statSync(at('crlf')).mode).toBe(mode);
    await window.redo(session);
    expect(contents()).toEqual(edited);
  });

  it('keeps a GBK file whole through edits made at once and unread, and takes back one that it cannot hold', async () => {
    const GBK = `\xd6\xd0\xce\xc4\n${NUMBERED}\xbd\xe1\xca\xf8\n`;
    const { folder, at } = folderWith({ gbk: GBK, other: GBK });
    const window = open();
    const session = await window.start(folder, [
      { tools: [2, 8, 20].map((line) => call.edit('gbk', `line ${line};`, `edited ${line};`)) },
      call.edit('other', 'line 8;', '八;'),
      { text: 'Wait.', holdUntil: `told ${generation}`, ...call.read('other') },
      END,
    ]);
    await expect.poll(() => window.parts(session).some(({ kind }) => kind === 'notice')).toBe(true);
    fixture.model.release(`told ${generation}`);
    expect(await window.ending(session)).toBe('done');
    expect(listed(await window.files(session))).toEqual(['gbk modified +3 -3']);
    expect([bytesAt(at('gbk')), bytesAt(at('other'))]).toEqual([
      GBK.replace(/line (2|8|20);/g, 'edited $1;'),
      GBK,
    ]);
    expect(fixture.model.requests.at(-1).reminders).toEqual([expect.stringContaining('was taken back')]);
    await window.undo(session);
    expect(bytesAt(at('gbk'))).toBe(GBK);
  });

  it('takes back a patch that moves a file onto itself, which 1.x deletes', async () => {
    const { folder, at } = folderWith({ 'a.md': NUMBERED });
    const window = open();
    const patch =
      '*** Begin Patch\n*** Update File: a.md\n*** Move to: a.md\n@@\n-    line 9;\n+nine\n*** End Patch';
    const session = await window.start(folder, [patching(patch), END], { access: 'opencode' });
    expect(await window.ending(session)).toBe('done');
    expect(listed(await window.files(session))).toEqual([
      generation === 1 ? 'a.md deleted +0 -30' : 'a.md modified +1 -1',
    ]);
    await window.undo(session);
    expect(bytesAt(at('a.md'))).toBe(NUMBERED);
  });

  it('shows a subagent’s patch before approval, and takes back its deletions and moves', async () => {
    const { folder, contents, at } = folderWith({ ...AWKWARD, from: NUMBERED, to: null, '新 file': null });
    chmodSync(at('mixed'), 0o751);
    const [original, { mode }] = [contents(), statSync(at('mixed'))];
    const window = open();
    fixture.sandbox.write(at('opencode.json'), JSON.stringify({ permission: { edit: 'ask' } }));
    const session = await window.start(folder, [patching(PATCH), END], { access: 'opencode' });
    const request = await window.request(session);
    const proposed = proposalOf(window.store, request);
    await window.source.reply(request, { kind: 'allow' });
    expect(await window.ending(session)).toBe('done');

    const text = (bytes) => bytes?.replace(BOM, '') ?? null;
    expect(proposed.map(({ path, movedTo }) => basename(movedTo ?? path))).toEqual([
      'crlf',
      'mixed',
      'whole',
      '新 file',
      'to',
    ]);
    for (const { path, movedTo, after } of proposed) expect(text(after)).toBe(text(bytesAt(movedTo ?? path)));
    expect(await window.undo(session)).toMatchObject({ conflicts: [], caveats: [] });
    expect(contents()).toEqual(original);
    expect(statSync(at('mixed')).mode).toBe(mode);
  });

  it('shows an edit and a write before approval, below a repository’s root', async () => {
    const folder = join(fixture.repository('repository', { 'part/file': NUMBERED }), 'part');
    const path = join(folder, 'file');
    const window = open();
    const steps = [call.edit('file', 'line 9;', 'nine;'), call.write('file'), END];
    const session = await window.start(folder, steps, { access: 'ask' });
    const edited = NUMBERED.replace('line 9;', 'nine;');
    for (const [before, after] of [
      [NUMBERED, edited],
      [edited, 'written'],
    ]) {
      const request = await window.request(session);
      expect(proposalOf(window.store, request)).toEqual([{ path, before, after }]);
      await window.source.reply(request, { kind: 'allow' });
    }
    expect(await window.ending(session)).toBe('done');
    await window.undo(session);
    expect(bytesAt(path)).toBe(NUMBERED);
  });

  it('takes a formatter’s work back with the edit that set it off', async () => {
    const { folder, contents } = folderWith({
      'edited.fmt': NUMBERED,
      'written.fmt': NUMBERED,
      'made.fmt': null,
    });
    const original = contents();
    const window = open();
    const session = await window.start(folder, [
      call.read('written.fmt'),
      call.edit('edited.fmt', 'line 2;', 'two;'),
      { tools: [call.write('written.fmt'), call.write('made.fmt')] },
      END,
    ]);
    expect(await window.ending(session)).toBe('done');
    for (const bytes of Object.values(contents())) expect(bytes).toContain('formatted');
    expect(await window.undo(session)).toMatchObject({ conflicts: [], caveats: [] });
    expect(contents()).toEqual(original);
  });

  it('reviews and undoes each of two tasks in one file alone, from either of two windows', async () => {
    const { folder, at } = folderWith({ shared: NUMBERED, other: 'untouched\n' });
    const [window, second] = [open(), open()];
    await second.source.prepare(folder);
    const [one, two] = await Promise.all(
      [2, 10].map((line) =>
        window.start(folder, [
          call.edit('shared', `line ${line};`, `task ${line};`),
          call.write(`by ${line}`),
          END,
        ]),
      ),
    );
    for (const each of [window, second])
      for (const task of [one, two]) expect(await each.ending(task)).toBe('done');
    putBytes(at('shared'), bytesAt(at('shared')).replace('line 20;', 'mine;'));
    putBytes(at('other'), 'mine\n');
    const mine = NUMBERED.replace('line 20;', 'mine;');

    expect(listed(await second.files(one))).toEqual(['by 2 added +1 -0', 'shared modified +1 -1']);
    expect(await window.side(one, at('shared'), 'before')).toBe(mine.replace('line 10;', 'task 10;'));
    expect(await window.side(two, at('shared'), 'before')).toBe(mine.replace('line 2;', 'task 2;'));
    await window.undo(one);
    expect((await second.undo(one)).written).toEqual([]);
    expect(['shared', 'by 2', 'by 10'].map(at).map(bytesAt)).toEqual([
      mine.replace('line 10;', 'task 10;'),
      null,
      'written',
    ]);
    await second.undo(two);
    expect(['shared', 'by 10', 'other'].map(at).map(bytesAt)).toEqual([mine, null, 'mine\n']);
  });

  it('rebuilds what no window saw from OpenCode’s record, and names what is not in it', async () => {
    const { folder, contents, at } = folderWith({ ...AWKWARD, long: NUMBERED, made: null, gone: 'a\r\n  b' });
    const original = contents(['crlf', 'made', 'gone']);
    const blind = open({ isWatching: false });
    const session = await blind.start(
      folder,
      [
        {
          tools: [
            call.edit('crlf', '  b', '  B\n  BB'),
            call.edit('long', '    line 9;\n', ''),
            call.write('made'),
          ],
        },
        { tools: [call.edit('crlf', 'BB', 'BBB'), call.edit('latin', 'b', 'B'), call.write('whole')] },
        patching('*** Begin Patch\n*** Delete File: gone\n*** End Patch'),
        END,
      ],
      { access: 'opencode' },
    );
    expect(await blind.ending(session)).toBe('done');
    putBytes(at('long'), `mine\n${bytesAt(at('long'))}`);

    const later = open();
    await later.source.prepare(folder);
    await later.changes.catchUp(session, true);
    expect((await later.undo(session)).caveats).toEqual([
      { path: at('gone'), caveat: expect.stringContaining('Its mode') },
      { path: at('latin'), caveat: expect.stringContaining('not UTF-8 are lost') },
      { path: at('whole'), caveat: expect.stringContaining('recorded nowhere') },
    ]);
    expect(contents(['crlf', 'made', 'gone', 'long', 'whole'])).toEqual({
      ...original,
      long: `mine\n${NUMBERED}`,
      whole: `${BOM}written`,
    });
  });
});
