import { describe, expect, it } from 'vitest';
import { clipMiddle, excerpt, revealHidden } from '../../src/common/text.ts';
import { escapeUiText } from '../../src/editor/ui/escape-text.ts';
import { summarize } from '../../src/model/request-summary.ts';
import { permission } from './model-fixtures.ts';

describe('text from an agent', () => {
  it.each([
    ['rm \u202etxt.exe', 'rm ‹U+202E›txt.exe'],
    ['r\u200bm', 'r‹U+200B›m'],
    ['a\u200db', 'a‹U+200D›b'],
    ['ls\u{e0041}', 'ls‹U+E0041›'],
    ['safe\rrm', 'safe‹U+000D›rm'],
    ['\u001b[2K', '‹U+001B›[2K'],
  ])('has what is hidden in %j spelled out', (hidden, shown) => {
    expect(revealHidden(hidden)).toBe(shown);
  });

  it.each(['a\tb\r\nc\n', '你好，世界', '👩‍👩‍👧 ❤️ 🏳️‍🌈 1️⃣', 'می‌خواهم', 'שלום'])('leaves %j alone', (plain) => {
    expect(revealHidden(plain)).toBe(plain);
  });

  it('can form no link and no icon in a widget', () => {
    expect(escapeUiText('[x](command:quit) rm $(pwd)')).toBe('[x]\u200b(command:quit) rm $\u200b(pwd)');
  });

  it('is never shortened through the middle of a character', () => {
    expect(excerpt(' abc\n😀😀😀', 6)).toBe('abc …');
  });

  it('keeps both ends when clipped', () => {
    expect(clipMiddle('abcdefghij', 4)).toBe('ab\n… 6 characters left out …\nij');
  });
});

describe('a request in one line', () => {
  const summaryOf = (verb, target, rest = {}) =>
    summarize(
      permission('r', 's', { subjects: [{ verb, target, isCommand: verb === 'run' }], ...rest }),
      '/p',
      40,
    );

  it('names the command to the letter, and a file by its place in the folder', () => {
    expect(summaryOf('run', '/p/build.sh')).toEqual({
      text: 'wants to run: /p/build.sh',
      act: 'run: /p/build.sh',
    });
    expect(summaryOf('edit', '/p/src/a.ts')).toEqual({
      text: 'wants to edit: src/a.ts',
      act: 'edit: src/a.ts',
    });
    expect(summaryOf('edit', '/p2/a.ts')).toEqual({ text: 'wants to edit: /p2/a.ts', act: 'edit: /p2/a.ts' });
  });

  it.each([
    ['too long', `echo ${'x'.repeat(40)}`],
    ['on two lines', 'echo hi\nrm -rf .'],
    ['too long once its hidden characters show', `ls${'\u200b'.repeat(9)}`],
  ])('cannot be approved from when the command is %s', (_, command) => {
    expect(summaryOf('run', command).shortfall).toBe('It cannot be shown whole here.');
  });

  it('never shows a guess as the request', () => {
    expect(summaryOf('run', 'ls', { doubt: 'One of two.' })).toEqual({
      text: 'needs a permission',
      shortfall: 'One of two.',
    });
  });
});
