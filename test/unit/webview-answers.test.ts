import '../fuzz/page.ts';
import { decodeHTML } from 'entities';
import * as fc from 'fast-check';
import { h } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { expect, it } from 'vitest';
import { asWritten, revealForCopying } from '../../src/webview/copying.ts';
import { placeInLink } from '../../src/webview/markdown/file-address.ts';
import { Markdown } from '../../src/webview/markdown/markdown.tsx';

const htmlOf = (text) => renderToString(h(Markdown, { text, isComplete: true }));
const textIn = (html) => decodeHTML(html.replace(/<[^>]*>/g, ''));
const shown = (text) => textIn(htmlOf(text));
const cellsOf = (row) =>
  [...htmlOf(`| A | B |\n|---|---|\n${row}`).matchAll(/<td[^>]*>(.*?)<\/td>/g)].map(([, cell]) => cell);

it.each([
  '$a*b + c*d$',
  '$x_{1} + y_{2} \\{ z \\} <b$ and $\\$ \\, \\\\ x$',
  '\\(a*b + c*d\\) or \\[ \\{x\\}_a + {y}_b \\]',
  '$$\n\\begin{matrix} a & b \\\\ c \\end{matrix}\n$$',
  'So:\n$$\na *b*\n=\nc\n- d\n+ e\n$$',
  '\\[\na\n- b\n\\]',
  '2*3*4, 2**8 + 3**2, 1~2 or 3~4',
  '__init__.py in C:\\work\\.git\\_x',
  '[^1]: footnote',
  'the <br> tag, R&D, a&copy=1',
])('shows every character of %j', (text) => {
  expect(shown(text)).toBe(text);
});

it.each([
  ['AT&amp;T &copy; &#x4f60; &#38;amp; \\&lt;', 'AT&T © 你 &amp; &lt;'],
  ['`AT&amp;T`', 'AT&amp;T'],
  ['&lt;img src=x&gt; &#x202e;', '<img src=x> ‹U+202E›'],
  ['a\rb\r\nc', 'a‹U+000D›b\nc'],
  ['[a](https://a.test/?b&amp;c "Title")', 'a (https://a.test/?b&c "Title")'],
  ['https://a.test/$a_b$', 'https://a.test/$a_b$'],
  ['- item\n  $$\n  a\n  - b\n  $$', 'item\n$$\na\n- b\n$$'],
])('shows %j as %j', (text, expected) => {
  expect(shown(text)).toBe(expected);
});

it('still reads the markup around prices, variables and formulas', () => {
  expect(
    htmlOf('From $5 to **more** than $6. Set $A *and* `$B`. **$a*b$** a**b**c').match(
      /<(strong|em|code)>.*?</g,
    ),
  ).toEqual(['<strong>more<', '<em>and<', '<code>$B<', '<strong>$a*b$<', '<strong>b<']);
  expect(htmlOf('0. zero')).toContain('start="0"');
});

it('breaks a line in a table cell, and drops no cell', () => {
  expect(cellsOf('| a<br>b | **c<BR />d** <br onclick=x> |')).toEqual([
    'a<br/>b',
    '<strong>c<br/>d</strong> &lt;br onclick=x>',
  ]);
  expect(cellsOf('| `a || b` | $|x|$ |').map(textIn)).toEqual(['a || b', '$|x|$']);
  expect(cellsOf('| a | b | c |')).toEqual(['a', 'b | c']);
});

it.each([
  ['cart.js#L4', 'cart.js', 4],
  ['./src/cart.js#L4C2-L9C1', './src/cart.js', 4],
  ['Makefile:12:3', 'Makefile', 12],
  ['docs/a%20b%E4%BD%A0+%.md#usage', 'docs/a b你+%.md', undefined],
  ['/project/a.ts:7', '/project/a.ts', 7],
  ['file:///project/a.ts#L7', '/project/a.ts', 7],
])('opens the link %s', (href, path, line) => {
  expect(placeInLink(href, '/project')).toEqual({ path, line });
});

it.each([
  '#top',
  '/etc/passwd',
  '../a.ts',
  '%2e%2e/a.ts',
  '/project/../a',
  '//host/a',
  '\\\\host\\a',
  'command:x',
  'mailto:a@b.c',
])('opens no file for the link %s', (href) => {
  expect(placeInLink(href, '/project')).toBeUndefined();
});

it('draws a link to a file as one button that shows its address', () => {
  expect(
    htmlOf('[cart `a.js:1`](cart.js#L4)')
      .match(/<button.*?<\/button>/g)
      .map(textIn),
  ).toEqual(['cart a.js:1 (cart.js#L4)']);
});

it('gives each block its own direction', () => {
  const html = htmlOf(
    'שלום world!\n\nHello עולם again\n\n# React היא ספרייה\n\n- `code` مرحبا\n- two\n\n```\nשלום\n```',
  );
  expect([...html.matchAll(/<(\w+)[^>]* dir="(\w+)"/g)].map(([, tag, dir]) => `${tag} ${dir}`)).toEqual([
    'p rtl',
    'p ltr',
    'h2 rtl',
    'ul rtl',
    'li rtl',
    'li ltr',
    'div ltr',
  ]);
});

it('gets back from the page exactly what was written, also text that reads like a revealed character', () => {
  const pieces = [
    'a',
    '\u200b',
    '\u2060',
    '\u202e',
    '\u{e0041}',
    '\r',
    '\n',
    '‹',
    'U+200B',
    'U+FFFFFF',
    '›',
    '👩\u200d💻',
  ];
  const texts = fc.array(fc.constantFrom(...pieces)).map((each) => each.join(''));
  fc.assert(
    fc.property(texts, (text) => {
      expect(revealForCopying(text)).not.toMatch(/[\u200b\u202e]/);
      expect(asWritten(revealForCopying(text))).toBe(text);
    }),
    { seed: 20270102, numRuns: 2000 },
  );
});
