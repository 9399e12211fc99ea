import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { mentionAtEnd, pathsFitting } from '../../src/common/mention.ts';
import { mentionedFiles, pastedImage, textUnlikeDisk } from '../../src/compose/files.ts';
import { createSandbox } from '../rig/sandbox.ts';

const sandbox = createSandbox();
afterAll(sandbox.remove);
const folder = sandbox.folder('my project', {
  ...Object.fromEntries(
    [
      ...['a.tsx', 'src/index.ts', 'src/deep/index.ts', 'my notes.md', 'my', '文档.md', 'example.com'],
      ...['app/(shop)/[id].tsx', 'types/@scope/x.ts', 'cafe\u0301.md', '.env.example'],
    ].map((name) => [name, name]),
  ),
  'a.ts': 'one\ntwo\r\nthree\nfour',
  'latin.txt': Buffer.from('café', 'latin1'),
  'data.bin': Buffer.from([1, 0, 2]),
  'codes.log': '\x1b\x01\x02a',
  'photo.txt': Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
  'fake.png': 'GIF89a is a format',
  'large.txt': 'line\n'.repeat(300_000),
});
symlinkSync(sandbox.write('outside.txt', 'secret'), join(folder, 'link.txt'));

const readerOf = (encoding, unsaved = {}) => ({
  unsavedText: (path) => unsaved[path],
  decode: async (bytes) => (bytes.includes(0) ? undefined : new TextDecoder(encoding).decode(bytes)),
});
const attach = (text, reader = readerOf('utf-8')) => mentionedFiles(folder, text, reader);
const namesIn = async (text) => (await attach(text)).map(({ name }) => name);
const textsIn = async (...args) => (await attach(...args)).map(({ name, bytes }) => [name, `${bytes}`]);

describe('a mention', () => {
  it.each([
    ...['(@a.ts)', '[@a.ts]', '`@a.ts`', '"@a.ts"', '**@a.ts**', '_@a.ts_', '<@a.ts>', "@a.ts's", '@a.ts...'],
    ...['@a.ts:3', '@a.ts:3:7', '@a.ts#L3', '@a.ts.', 'See:@a.ts?!', '@./a.ts', '@src/../a.ts', '@"a.ts"'],
    ...[
      '@a.ts，',
      '看看@a.ts',
      '（@a.ts）',
      '「＠a.ts」を',
      '@a.ts를',
      '«@a.ts»',
      '@a.ts،',
      '@a.ts।',
      '¿@a.ts?',
    ],
    ...[`@a.ts${'请'.repeat(85)}`, 'ดู@a.tsหน่อย', '@a.ts👍', '@a.ts and @a.ts', `@${folder}/a.ts`],
  ])('is found in %s', async (text) => {
    expect(await namesIn(text)).toEqual(['a.ts']);
  });

  it.each([
    ['@a.tsx,@a.ts', 'a.tsx', 'a.ts'],
    ['@src/index.ts和@src/deep/index.ts', 'src/index.ts', 'src/deep/index.ts'],
    ['@my notes.md now, @my own', 'my notes.md', 'my'],
    ['@"my notes.md" @“文档.md”', 'my notes.md', '文档.md'],
    ['看@文档.md里的', '文档.md'],
    ['(@app/(shop)/[id].tsx)', 'app/(shop)/[id].tsx'],
    ['@types/@scope/x.ts', 'types/@scope/x.ts'],
    ['@café.md @.env.example', 'cafe\u0301.md', '.env.example'],
    ['@src/, @src/deep and @./', 'src/', 'src/deep/', './'],
  ])('in %s is the longest path that exists', async (text, ...names) => {
    expect(await namesIn(text)).toEqual(names);
  });

  it.each([
    ...['ada@example.com', 'josé@example.com', 'иван@example.com', 'https://host/@a.ts', 'npm i pkg@src'],
    ...[
      '@a.ts.bak',
      '@a.tsv',
      '@src/gone.ts',
      '@srcs',
      '@"my gone.md"',
      '@',
      '@.',
      '@ a.ts',
      '@/usr',
      '@a\0',
    ],
  ])('is not found in %j', async (text) => {
    expect(await namesIn(text)).toEqual([]);
  });

  it('takes a time that follows the length of the message', async () => {
    expect(
      await namesIn(`${'@,'.repeat(50_000)}@${'x'.repeat(1e6)} @${'src/../'.repeat(1e5)}x @a.ts`),
    ).toEqual(['a.ts']);
  });

  it.each([
    ['看看@a', '@a'],
    ['(@src/', '@src/'],
    ['@a.ts和@b', '@b'],
    ['@types/@sc', '@types/@sc'],
    ['see @"my no', '@"my no'],
    ['ada@exam', undefined],
    ['@a.ts ', undefined],
  ])('that is being typed in %j is %j', (text, word) => {
    expect(mentionAtEnd(text)).toBe(word);
  });

  it('is completed with folders too, and with all that is below one', () => {
    const fitting = pathsFitting(['Src/deep/a.ts', 'other/b.ts'], 'src/');
    expect(fitting.sort()).toEqual(['Src/', 'Src/deep/', 'Src/deep/a.ts']);
  });
});

describe('what is attached', () => {
  it.each(['@a.ts:2-3', '@a.ts#L2-L3', '@a.ts#2-3', '@"a.ts:2-3"', '@"a.ts":3-2', '@a.ts：2～3'])(
    'for %s is those lines',
    async (text) => expect(await textsIn(text)).toEqual([['a.ts:2-3', 'two\r\nthree\n']]),
  );

  it('for a folder is its entries', async () => {
    expect(await textsIn('@src/')).toEqual([['src/', 'deep/\nindex.ts']]);
  });

  it('is the text as the editor has it, in UTF-8', async () => {
    const reader = readerOf('latin1', { [join(folder, 'a.ts')]: 'typed' });
    expect(await textsIn('@latin.txt @a.ts', reader)).toEqual([
      ['latin.txt', 'café'],
      ['a.ts (unsaved)', 'typed'],
    ]);
    const forTask = ['latin.txt', 'a.ts', 'a.tsx', 'src', 'photo.txt'].map((name) =>
      textUnlikeDisk(join(folder, name), reader),
    );
    expect(await Promise.all(forTask)).toEqual(['café', 'typed', undefined, undefined, undefined]);
  });

  it('has the type of its content, whatever its name', async () => {
    expect((await attach('@photo.txt @fake.png')).map(({ mime }) => mime)).toEqual([
      'image/png',
      'text/plain',
    ]);
  });

  it.each([
    ['@latin.txt', 'latin.txt is not in the encoding'],
    ['@data.bin', 'data.bin is neither text'],
    ['@codes.log', 'codes.log is neither text'],
    ['@large.txt', 'large.txt is over the limit of 1 MB'],
    ['@a.ts:5-9', 'a.ts has no line 5'],
    ['@link.txt', 'link.txt is outside'],
    ['@../outside.txt', '../outside.txt is outside'],
  ])('is refused by name for %s', (text, cause) => expect(attach(text)).rejects.toThrow(cause));

  it('can be a range of a file that is too large whole', async () => {
    expect(await textsIn('@large.txt:9-10')).toEqual([['large.txt:9-10', 'line\nline\n']]);
  });

  it('is refused by name for a pasted image that is gone', async () => {
    await expect(pastedImage(join(folder, 'gone.png'))).rejects.toThrow('gone.png could not be read');
  });
});
