import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { BlockStream, lex } from '../../src/webview/markdown/blocks.ts';

const PIECES = [
  ...[
    '\n',
    '\n\n',
    '# Title\n',
    'Some *text* and `code`.',
    '**bold',
    '---\n',
    '===\n',
    '> quote\n',
    '<b>html</b>',
  ],
  ...['- item\n', '  - nested\n', '1. one\n', '2. two\n', '    indented\n', '```js\n', '```\n', '你好 🙂'],
  ...['$$\n', '$a*b$', '| 1 | 2 | 3 |\n'],
  ...['| a | b |\n|---|---|\n', '| 1 | 2 |\n', '[see][ref]', '\n\n[ref]: https://example.com\n'],
];

it('gives the same blocks however the text is cut into chunks', async () => {
  const documents = fc
    .array(fc.constantFrom(...PIECES), { maxLength: 40, size: 'max' })
    .map((each) => each.join(''));
  await fc.assert(
    fc.property(documents, fc.integer({ min: 1, max: 30 }), (text, chunk) => {
      const stream = new BlockStream();
      for (let end = chunk; end < text.length; end += chunk) stream.read(text.slice(0, end), false);
      expect([...stream.read(text, true).blocks]).toEqual([...lex(text)]);
    }),
    { seed: 20270102, numRuns: 1500 },
  );
});

it('lexes a settled block only once', () => {
  const stream = new BlockStream();
  const [first] = stream.read('one\n\ntwo\n\nthree', false).blocks;
  expect(stream.read('one\n\ntwo\n\nthree and more', false).blocks[0]).toBe(first);
});

it('lexes a huge open block a logarithmic number of times, and hides none of it meanwhile', () => {
  const text = `\`\`\`\n${'x'.repeat(1_000_000)}`;
  const stream = new BlockStream();
  const versions = new Set();
  for (let end = 10_000; end <= text.length; end += 1000) {
    const { blocks, unlexed } = stream.read(text.slice(0, end), false);
    versions.add(blocks[0]);
    expect(blocks[0].raw.length + unlexed.length).toBe(end);
  }
  expect(versions.size).toBeLessThan(45);
});

it('starts over when the text is replaced', () => {
  const stream = new BlockStream();
  stream.read('one\n\ntwo\n\nthree', false);
  expect(stream.read('other', true).blocks).toMatchObject([{ text: 'other' }]);
});

it.each(['> ', '- ', '1. '])('shows what is nested in thousands of %j as text', (marker) => {
  expect(JSON.stringify(lex(`${marker.repeat(5000)}deepest`))).toContain(`${marker}deepest","text"`);
});
