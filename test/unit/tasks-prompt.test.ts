import { expect, it } from 'vitest';
import { checkSelection, promptWithReference, promptWithText } from '../../src/compose/prompt.ts';

const selection = {
  path: 'src/a.md',
  language: 'markdown',
  firstLine: 3,
  lastLine: 5,
  text: '```js\r\n你好\r\n```',
  isUnsaved: false,
  diagnostics: [{ line: 4, severity: 'error', message: 'Bad', source: 'lint' }],
};

it('gives the place, the exact text in a fence that it cannot close, and the diagnostics', () => {
  expect(promptWithText('Fix it', selection)).toBe(
    'Fix it\n\nThe selected code is in src/a.md, lines 3-5:\n````markdown\n```js\r\n你好\r\n```\n````\n\n' +
      'The editor reports there:\n- line 4, error (lint): Bad',
  );
});

it('says when the disk does not have the text', () => {
  expect(promptWithText('Fix it', { ...selection, isUnsaved: true })).toContain('the file on disk differs');
  expect(promptWithText('Fix it', { ...selection, path: undefined })).toContain('an editor with no file');
});

it('can leave the text to be read from the file', () => {
  expect(promptWithReference('', { ...selection, diagnostics: [] })).toBe(
    'The selected code is in src/a.md, lines 3-5. Read it from the file.',
  );
});

it('refuses an empty selection, and one over 1 MB in bytes', () => {
  expect(() => checkSelection(' \n')).toThrow('Select some code');
  expect(() => checkSelection('x'.repeat(1024 * 1024))).not.toThrow();
  expect(() => checkSelection('好'.repeat(400_000))).toThrow('is 1.2 MB and the limit is 1 MB');
});
