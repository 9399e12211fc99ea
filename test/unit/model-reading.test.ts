import { marked } from 'marked';
import { expect, it } from 'vitest';
import { exportSession } from '../../src/model/markdown-export.ts';
import { search } from '../../src/model/search.ts';
import { session } from './model-fixtures.ts';

const turn = (id, prompt, ...parts) => ({ id, startedAt: 0, prompt, parts, outcome: 'done' });
const text = (value) => ({ kind: 'text', id: 'answer', text: value });
const call = {
  kind: 'tool',
  id: 'call',
  name: 'bash',
  subject: 'ls',
  input: '{}',
  output: 'a(b).txt',
  status: 'done',
};

it('finds words literally and in any case, newest turn first', () => {
  const turns = [turn('old', 'A(B) first', text('a(b) and a(b)')), turn('new', 'no', call)];
  const hits = search(turns, 'a(b)').map(({ turnId, partId, ordinal }) => [turnId, partId, ordinal]);
  expect([...hits]).toEqual([
    ['new', 'call', 0],
    ['old', undefined, 0],
    ['old', 'answer', 0],
    ['old', 'answer', 1],
  ]);
});

it('exports prompts, answers and tool calls', () => {
  expect(exportSession(session('Title'), [turn('t', 'List', call, text('**One** file'))])).toBe(
    '# Title\n\n## You\n\n```text\nList\n```\n\n## Agent\n\n**bash**\n\n```json\n{}\n```\n\n```text\na(b).txt\n```\n\n**One** file\n',
  );
});

it('exports nothing that a preview would fetch or run, and leaves code as it is', () => {
  const hostile =
    '![a](http://x/a) \\![b](http://x/b) \\\\![c](http://x/c) <img src=x> `<b>![` `<img src=y>```\n[r]:\n```html\n<i>\n```';
  const turns = [
    turn('t', '```\n<script>', text(hostile)),
    turn('cut', '', text('```js\nopen(')),
    turn('after', 'Next'),
  ];
  const html = marked.parse(exportSession(session('<img src=x>'), turns));
  expect(html).not.toMatch(/<(img|script|i|b)\b/);
  expect(html).toContain('<code>&lt;b>&#33;&#91;</code>');
  expect(html.match(/<h2>You/g)).toHaveLength(3);
});
