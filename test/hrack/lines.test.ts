import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readLines } from '../../src/platform/lines.ts';

const read = (chunks, maxLength) =>
  Array.fromAsync(
    readLines(
      chunks.map((chunk) => Buffer.from(chunk)),
      maxLength,
    ),
  );

test('any chunking gives the same lines', async () => {
  const values = fc.array(fc.string({ unit: 'binary' }));
  const property = fc.asyncProperty(values, fc.array(fc.nat(200)), async (values, cuts) => {
    const lines = values.map((value) => JSON.stringify(`${value}\u2028`));
    const bytes = Buffer.from(lines.map((line) => `${line}\n`).join(''));
    const chunks = [0, ...cuts.sort((a, b) => a - b)].map((start, at) => bytes.subarray(start, cuts[at]));
    expect(await read(chunks)).toEqual(lines.map((text) => ({ text })));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('blank lines and carriage returns are dropped', async () => {
  expect(await read(['a\r', '\n\r\n\nb\n'])).toEqual([{ text: 'a' }, { text: 'b' }]);
});

test('a last line with no line feed is reported as unfinished', async () => {
  expect(await read(['a\n{"b'])).toEqual([{ text: 'a' }, { text: '{"b', cut: 'unfinished' }]);
});

test('a line over the cap is cut, and the next is whole', async () => {
  expect(await read(['123', '456', '789\n1234\n'], 4)).toEqual([
    { text: '1234', cut: 'too-long' },
    { text: '1234' },
  ]);
});
