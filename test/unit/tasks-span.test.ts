import { expect, it } from 'vitest';
import { moveSpan } from '../../src/editor/delegate/span.ts';

/** What the text between « and » has become once the file is read again as `after`. */
function reread(marked, after) {
  const before = marked.replace(/[«»]/g, '');
  const span = { start: marked.indexOf('«'), end: marked.indexOf('»') - 1 };
  const moved = moveSpan(span, before, [{ start: 0, end: before.length, text: after }]);
  return moved && after.slice(moved.start, moved.end);
}

it.each([
  ['changes above, within and below', 'a\n\n«b\nc\n»\nd\n', 'A\nA\n\nb\nB\nc\n\nD\n', 'b\nB\nc\n'],
  ['a like line put right above', 'a\n«let y\n»', 'a\nlet x\nlet y\n', 'let y\n'],
  ['a line put right below', '«a\n»b\n', 'a\nnew\nb\n', 'a\n'],
  ['a change within a part of a line', 'f = «a - b»;\n', 'f = a + b + c - b;\n', 'a + b + c - b'],
  ['all of it rewritten', 'a\n«b\n»c\n', 'a\nx\ny\nc\n', 'x\ny\n'],
  ['its deletion', 'a\n«b\n»c\n', 'a\nc\n', undefined],
  ['a rewrite across its edge', 'a\n«b\n»c\nd\n', 'a\nxyz\nd\n', undefined],
])('follows a selection through %s', (_, marked, after, expected) => {
  expect(reread(marked, after)).toBe(expected);
});

it('leaves typing at either edge outside', () => {
  const typed = (at) => ({ start: at, end: at, text: '__' });
  expect(moveSpan({ start: 1, end: 3 }, 'abcd', [typed(3), typed(2), typed(1)])).toEqual({
    start: 3,
    end: 7,
  });
});
