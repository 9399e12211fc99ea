import * as fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { clipForPage } from '../../src/editor/panel/clip.ts';
import { asPrinted, withPrintouts } from '../../src/editor/panel/printout.ts';
import { Screen } from '../../src/editor/panel/screen.ts';
import { exportSession } from '../../src/model/markdown-export.ts';
import { search } from '../../src/model/search.ts';

const call = (output, more = {}) => ({
  kind: 'tool',
  id: 'call',
  name: 'bash',
  action: 'command',
  subject: '',
  input: '',
  status: 'done',
  output,
  ...more,
});
const printed = (output, more) => asPrinted(call(output, more)).output;

it.each([
  ['10%\r100%\x1b[?25l', '100%'],
  ['long line\rshort\x1b[K\nnext', 'short\nnext'],
  ['abcdef\rXY', 'XYcdef'],
  ['spin |\b/\b-\bok\x07', 'spin ok'],
  ['a: 1\nb: 1\n\x1b[2A\x1b[2Ka: 2\n\x1b[2Kb: 2\n', 'a: 2\nb: 2'],
  ['\x1b[1;38;2;1;2;3mred\x1b[0m\tkept\r\n', 'red\tkept\r\n'],
  ['\x1b]0;title\x07\x1b]8;;https://a.test\x1b\\link\x1b]8;;\x1b\\', 'link'],
  ['before\n\x1b[?1049hfull screen\x1b[?1049lafter', 'before\nafter'],
  ['old\x1b[2J\x1b[Hnew', 'new'],
  ['x\r你好 🙂 a\u200bb\u202e', '你好 🙂 a\u200bb\u202e'],
  ['cut\x1b[3', 'cut'],
])('shows %j as %j', (output, shown) => {
  expect(printed(output)).toBe(shown);
});

it('loses nothing of long lines or of many', () => {
  const text = Array.from({ length: 3000 }, (_, line) => `${line} ${'a 你'.repeat(line % 300)}.`).join('\n');
  expect(printed(`\r${text}`)).toBe(text);
});

it('leaves what was read from a file as it is', () => {
  expect(printed('a\rb\x1b[1m', { action: 'read' })).toBe('a\rb\x1b[1m');
});

it('is not held up by codes with huge counts', () => {
  expect(printed(`${[...'STLMIZb@PX'].map((code) => `\x1b[2147483647${code}`).join('')}end`)).toBe('end');
});

it('interprets each piece of a stream once, and ends as if it had come whole', () => {
  const pieces = [
    'word',
    '\r',
    '\n',
    '\n'.repeat(70),
    '\b',
    '🙂',
    '\x1b[2A',
    '\x1b[K',
    '\x1b[3J',
    '\x1bc',
    '\x1b]0;t\x07',
  ];
  const outputs = fc.array(fc.constantFrom(...pieces), { maxLength: 20 }).map((each) => `\b${each.join('')}`);
  const write = vi.spyOn(Screen.prototype, 'write');
  fc.assert(
    fc.property(outputs, fc.integer({ min: 3, max: 40 }), (output, step) => {
      const whole = printed(output);
      write.mockClear();
      for (let end = step; end < output.length; end += step)
        printed(output.slice(0, end), { status: 'running' });
      expect([printed(output), write.mock.calls.join('')]).toEqual([whole, output]);
    }),
    { seed: 20270102, numRuns: 60 },
  );
});

it('gives the page, the search and the export the same text', () => {
  const progress = Array.from({ length: 5000 }, (_, step) => `step ${step}`).join('\r');
  const turns = [{ id: 'turn', parts: [call(progress)] }];
  expect(clipForPage({ type: 'page', turns }).turns[0].parts[0].output).toBe('step 4999');
  expect([...search(withPrintouts(turns), 'step')]).toHaveLength(1);
  expect(exportSession({ title: '' }, withPrintouts(turns))).toContain('```text\nstep 4999\n```');
});
