import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { linesOf } from '../../src/changes/bytes.ts';
import { applyHunks, hunksBetween } from '../../src/changes/hunks.ts';
import { merge } from '../../src/changes/merge.ts';

const SEEDED = { seed: 20270102, numRuns: 3000 };
const BOM = '\xef\xbb\xbf';
const inUtf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le').toString('latin1');
/** Few different lines, so that most diffs could be placed in several ways. */
const repetitive = fc.array(fc.constantFrom('a\n', 'b\n', '}\r\n', '\n'), { maxLength: 12 });

it('finds hunks that turn one text into the other', () => {
  fc.assert(
    fc.property(repetitive, repetitive, (from, to) => {
      expect(applyHunks(from, hunksBetween(from, to))).toEqual(to);
    }),
    SEEDED,
  );
});

it('never brings a block in twice when the user has already made that change', () => {
  const place = fc.nat(12);
  fc.assert(
    fc.property(repetitive, repetitive, place, place, (base, block, at, typedAt) => {
      const incoming = base.toSpliced(at, 0, ...block);
      const current = incoming.toSpliced(typedAt, 0, 'typed\n').join('');
      const { content, hasConflict } = merge(base.join(''), current, incoming.join(''));
      if (!hasConflict) expect(content).toBe(current);
    }),
    SEEDED,
  );
});

it('has each side’s new line exactly once, however the lines around it repeat', () => {
  const place = fc.nat(12);
  fc.assert(
    fc.property(repetitive, repetitive, repetitive, place, place, (base, one, other, here, there) => {
      const sides = [one.toSpliced(here, 0, 'mine\n'), other.toSpliced(there, 0, 'its\n')].map((lines) =>
        lines.join(''),
      );
      const { marked } = merge(base.join(''), ...sides);
      expect(marked.match(/mine|its/g).sort()).toEqual(['its', 'mine']);
    }),
    SEEDED,
  );
});

it.each([
  ['neighbouring lines', '1\n2\n3\n', '1\n2\nmine\n', '1\nback\n3\n', '1\nback\nmine\n'],
  ['a line added just below', '1\n2\n', '1\nmine\n2\n', 'back\n2\n', 'back\nmine\n2\n'],
  [
    'a line added above a BOM’s line',
    `${BOM}1\r\n`,
    `${BOM}mine\r\n1\r\n`,
    `${BOM}2\r\n`,
    `${BOM}mine\r\n2\r\n`,
  ],
  ['other encodings', '\xe9\n2\n', '\xe9\n\xff\n', '\xe8\n2\n', '\xe8\n\xff\n'],
  ['UTF-16', ...['1\n上\n', '1\nmine\n', 'back\n上\n', 'back\nmine\n'].map(inUtf16)],
  ['a line added after a last one that has no ending', '1\nits', '1\nits\nmine', '1\nback', '1\nback\nmine'],
  ['a final newline that goes, and a line added', '1\n', '1\nmine\n', '1', '1\nmine'],
  ['a file converted to CRLF', '1\nits\n', 'mine\r\nits\r\n', '1\nback\n', 'mine\r\nback\r\n'],
  [
    'mixed endings that an editor made one',
    '1\r\nits\n',
    'mine\r\nits\r\n',
    '1\r\nback\r\n',
    'mine\r\nback\r\n',
  ],
  ['lines that end in a carriage return', '1\rits\r', 'mine\rits\r', '1\rback\r', 'mine\rback\r'],
  ['endings that come back', '1\nits\n', 'mine\nits\n', '1\r\nback\r\n', 'mine\r\nback\r\n'],
  [
    'a hunk undone by hand, beside an edit',
    'its\n2\nits 3\n',
    'back\nmine\nits 3\n',
    'back\n2\n3\n',
    'back\nmine\n3\n',
  ],
  [
    'an added line removed by hand, beside an edit',
    'its\n2\n3\nits 4\n',
    'mine\n3\nits 4\n',
    '2\n3\n4\n',
    'mine\n3\n4\n',
  ],
  ['one line of a hunk undone by hand', 'a\nb\nc\n4\n', 'a\n2\nc\nmine\n', '1\n2\n3\n4\n', '1\n2\n3\nmine\n'],
  ['an edit below a line that comes back', '1\n3\n', '1\nmine\n', '1\n2\n3\n', '1\n2\nmine\n'],
  ['edits on both sides of a line that comes back', '1\n3\n', 'a\nc\n', '1\n2\n3\n', 'a\n2\nc\n'],
  ['a deletion beside a line that comes back', '1\n3\n4\n', '1\n4\n', '1\n2\n3\n4\n', '1\n2\n4\n'],
  ['another line typed where one comes back', '1\n3\n', '1\nmine\n3\n', '1\n2\n3\n', '1\nmine\n2\n3\n'],
  [
    'a line typed below a function that goes',
    'f() {\n}\n\nits() {\n}\n\nend\n',
    'f() {\n}\n\nits() {\n}\nmine\n\nend\n',
    'f() {\n}\n\nend\n',
    'f() {\n}\nmine\n\nend\n',
  ],
])('merges %s', (_, base, current, incoming, content) => {
  expect(merge(base, current, incoming)).toMatchObject({ content, marked: content, hasConflict: false });
});

it.each([
  ['the same line', '1\n', 'mine\n', 'back\n'],
  ['a line typed among the agent’s', '1\n2\n', '1\nmine\n2\n', ''],
  ['an edit of a line that would go', '1\nits\n', '1\nits and mine\n', '1\n'],
  ['a line deleted that would change', '1\nits\n', '1\n', '1\nback\n'],
  ['a line typed anew that would come back', '1\n', '1\nconst a = 2;\n', '1\nconst a = 1;\n'],
  ['a line that would come back inside a block that is gone', '0\nf {\n}\n', '0\n', '0\nf {\nback\n}\n'],
  [
    'a line typed in a function that would go',
    'f {\n}\ng {\nits\n}\n',
    'f {\n}\ng {\nits\nmine\n}\n',
    'f {\n}\n',
  ],
  ['a changed file that would be removed', '1\n', '1\nmine\n', null],
  ['a new file where one would come back', null, 'mine\n', 'back\n'],
  ['a changed binary file', '\0\n1\n2\n', '\0\n1\nmine\n', '\0\nback\n2\n'],
])('reports a conflict for %s', (_, base, current, incoming) => {
  expect(merge(base, current, incoming).hasConflict).toBe(true);
});

it('shows both sides of a conflict, in the file’s line endings', () => {
  expect(merge('0\r\n1', '0\r\nmine', '0\r\nits', 'Agent').marked).toBe(
    '0\r\n<<<<<<< Yours\r\nmine\r\n=======\r\nits\r\n>>>>>>> Agent\r\n',
  );
});

it('counts every other line of 50,000 exactly, and gives up on a shuffle without losing a line', () => {
  const lines = linesOf(Array.from({ length: 50_000 }, (_, index) => `line ${index}\n`).join(''));
  const edited = lines.map((line, index) => (index % 2 ? `new ${line}` : line));
  expect(hunksBetween(lines, edited)).toHaveLength(25_000);
  const reversed = lines.toReversed();
  expect(hunksBetween(lines, reversed)).toEqual([{ start: 0, end: 50_000, lines: reversed }]);
});
