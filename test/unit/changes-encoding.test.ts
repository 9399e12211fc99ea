import { execFileSync } from 'node:child_process';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { toBuffer, toBytes, utf8 } from '../../src/changes/bytes.ts';
import { bytesAt, putBytes, useFixture, write } from './changes-fixture.ts';

const SAMPLES = {
  gbk: ['// 中文注释', '// 结束'],
  latin1: ['// café crème', '// où, déjà'],
  shiftjis: ['// 表示ソース', '// 終了'],
  big5: ['// 許功蓋', '// 結束'],
  windows1251: ['// привет', '// конец'],
};
const saved = (text, encoding) => toBytes(iconv.encode(text, encoding));
const textWith = ([first, last], middle = 'a = 1;') => `${first}\r\nx\r\n${middle}\r\ny\r\n${last}`;

/** Changes a file as OpenCode does: it reads UTF-8, and writes back what it read. */
const rewrite = (path, change) => putBytes(path, utf8(change(toBuffer(bytesAt(path)).toString())));

function useFile(bytes) {
  const fixture = useFixture();
  const path = fixture.at('a');
  putBytes(path, bytes);
  const edit = (call, oldString, newString) =>
    call('edit', { filePath: 'a', oldString, newString }, () =>
      rewrite(path, (text) => text.replace(oldString, newString)),
    );
  return { ...fixture, path, edit };
}

describe.each(Object.entries(SAMPLES))('a file in %s', (encoding, ends) => {
  const original = saved(textWith(ends), encoding);

  it('keeps every byte outside the edits, which alone are counted, undone and redone', async () => {
    const { turn, edit, path, files, undo, redo, session, toldUser } = useFile(original);
    await turn((call) => {
      edit(call, 'a = 1', 'a = 2');
      edit(call, '//', '#');
    });
    const edited = saved(textWith(ends, 'a = 2;').replace('//', '#'), encoding);
    expect([bytesAt(path), toldUser]).toEqual([edited, []]);
    expect(await files(session)).toMatchObject([{ added: 2, removed: 2 }]);
    putBytes(path, edited.replace('\ny', '\nmine'));
    await undo(session);
    expect(bytesAt(path)).toBe(original.replace('\ny', '\nmine'));
    await redo(session);
    expect(bytesAt(path)).toBe(edited.replace('\ny', '\nmine'));
  });

  it('gets new text in its own encoding, where the editor knows that', async () => {
    const { turn, edit, path, encodings } = useFile(original);
    encodings.set('a', encoding);
    await turn((call) => edit(call, 'a = 1;', `a = 1; ${ends[1]}`));
    expect(bytesAt(path)).toBe(saved(textWith(ends, `a = 1; ${ends[1]}`), encoding));
  });

  it.each([
    ['its encoding is unknown', 'utf8', ends[1]],
    ['its encoding lacks a character', encoding, '🙂'],
    ['the agent makes up text that it could not read', encoding, '\ufffd'.repeat(20)],
  ])('is left as it was if %s, and both are told', async (_, known, added) => {
    const { turn, edit, path, encodings, toldUser, toldAgent, files, session } = useFile(original);
    encodings.set('a', known);
    await turn((call) => edit(call, 'a = 1;', added));
    expect([bytesAt(path), await files(session)]).toEqual([original, []]);
    expect([...toldUser, ...toldAgent]).toEqual([
      expect.stringContaining('taken back'),
      expect.stringContaining(path),
    ]);
  });
});

it('keeps lines that look alike to the agent apart when it rewrites the file in another order', async () => {
  const { turn, path } = useFile('one \xe9\r\ntwo \xe8\r\n');
  await turn((call) => write(call, 'a', 'two \ufffd\n  one \ufffd\nthree\n'));
  expect(bytesAt(path)).toBe('two \xe8\n  one \xe9\nthree\n');
});

it('takes new text as it is in a UTF-8 file with a stray byte', async () => {
  const { turn, edit, path } = useFile(`${utf8('你好，世界\n')}\xff\nend\n`);
  await turn((call) => edit(call, 'end', '再见'));
  expect(bytesAt(path)).toBe(`${utf8('你好，世界\n')}\xff\n${utf8('再见\n')}`);
});

it.each(['utf16le', 'utf16be'])(
  'keeps %s through an overwrite, and takes back an edit of its bytes',
  async (encoding) => {
    const { turn, edit, path } = useFile(saved('\ufeffold\n', encoding));
    await turn((call) => write(call, 'a', '新 b\n'));
    expect(bytesAt(path)).toBe(saved('\ufeff新 b\n', encoding));
    await turn((call) => edit(call, 'b', 'bc'));
    expect(bytesAt(path)).toBe(saved('\ufeff新 b\n', encoding));
  },
);

it('keeps the bytes of a file that a patch moves', async () => {
  const { turn, path, at, undo, session } = useFile('caf\xe9\nb\n');
  const patchText = '*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-b\n+B\n*** End Patch';
  await turn((call) =>
    call('patch', { patchText }, (put) => [put('a', null), put('b', utf8('caf\ufffd\nB\n'))]),
  );
  expect(bytesAt(at('b'))).toBe('caf\xe9\nB\n');
  await undo(session);
  expect([path, at('b')].map(bytesAt)).toEqual(['caf\xe9\nb\n', null]);
});

it('leaves a file alone while another edit of it is under way, and repairs both afterwards', async () => {
  const { turn, edit, path, files, session } = useFile('caf\xe9\n1\n2\n');
  await turn(async (call) => {
    edit(call, '1', 'one');
    await call('edit', { filePath: 'a', oldString: '2', newString: 'two' }, async () => {
      await files(session);
      expect(bytesAt(path)).toBe(utf8('caf\ufffd\none\n2\n'));
      rewrite(path, (text) => text.replace('2', 'two'));
    });
  });
  expect(bytesAt(path)).toBe('caf\xe9\none\ntwo\n');
});

it('repairs a file again if an agent writes back what it read before the repair', async () => {
  const { turn, edit, path, files, session } = useFile('caf\xe9\n1\n2\n');
  await turn(async (call) => {
    edit(call, '1', 'one');
    await files(session);
    expect(bytesAt(path)).toBe('caf\xe9\none\n2\n');
    putBytes(path, utf8('caf\ufffd\none\ntwo\n'));
  });
  expect(bytesAt(path)).toBe('caf\xe9\none\ntwo\n');
});

describe('a file that was garbled before Patchbay could look', () => {
  async function editUnseen(prepare) {
    const fixture = useFile('caf\xe9\nb\n');
    prepare(fixture);
    rewrite(fixture.path, (text) => text.replace('b', 'B'));
    await fixture.turn((call) => call('edit', { filePath: 'a', oldString: 'b', newString: 'B' }, () => {}));
    return fixture;
  }

  it('gets its bytes from git, and keeps what was not staged', async () => {
    const { path, undo, session } = await editUnseen(({ session, path }) => {
      for (const args of [
        ['init', '--quiet'],
        ['add', 'a'],
      ])
        execFileSync('git', args, { cwd: session.folder });
      putBytes(path, 'mine\ncaf\xe9\nb\n');
    });
    expect(bytesAt(path)).toBe('mine\ncaf\xe9\nB\n');
    await undo(session);
    expect(bytesAt(path)).toBe('mine\ncaf\xe9\nb\n');
  });

  it('is named to the user and the agent where git has no copy', async () => {
    const { toldUser, toldAgent } = await editUnseen(() => {});
    expect([...toldUser, ...toldAgent]).toEqual([
      expect.stringContaining('garbled'),
      expect.stringContaining('U+FFFD'),
    ]);
  });
});
