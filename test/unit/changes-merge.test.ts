import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { linesOf } from '../../src/changes/bytes.ts';
import { applyHunks, hunksBetween } from '../../src/changes/hunks.ts';
import { merge } from '../../src/changes/merge.ts';

const SEEDED = { seed: 20270102, numRuns: 3000 };
const BOM = '\xef\xbb\xbf';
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
])('merges %s', (_, base, current, incoming, content) => {
  expect(merge(base, current, incoming)).toEqual({ content, hasConflict: false });
});

it.each([
  ['the same line', '1\n', 'mine\n', 'back\n'],
  ['a line typed among the agent’s', '1\n2\n', '1\nmine\n2\n', ''],
  ['a line that would run into the next', '1\n', '1\nmine\n', '1'],
  ['a changed file that would be removed', '1\n', '1\nmine\n', null],
  ['a new file where one would come back', null, 'mine\n', 'back\n'],
  ['a changed binary file', '\0\n1\n2\n', '\0\n1\nmine\n', '\0\nback\n2\n'],
])('reports a conflict for %s', (_, base, current, incoming) => {
  expect(merge(base, current, incoming).hasConflict).toBe(true);
});

it('shows both sides of a conflict, in the file’s line endings', () => {
  expect(merge('0\r\n1', '0\r\nmine', '0\r\nits', 'Agent').content).toBe(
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
