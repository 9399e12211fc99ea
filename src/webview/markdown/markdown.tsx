import { decodeHTMLStrict } from 'entities/decode';
import type { MarkedToken, Token, Tokens } from 'marked';
import { type ComponentChild, h } from 'preact';
import { useState } from 'preact/hooks';
import { revealForCopying as reveal } from '../copying.ts';
import { FileLink } from '../file-link.tsx';
import { overview } from '../state.ts';
import { BlockStream, MAX_INLINE } from './blocks.ts';
import { CodeBlock } from './code-block.tsx';
import { directionOf } from './direction.ts';
import { placeInCode, placeInLink } from './file-address.ts';
import { LongText } from './long-text.tsx';

/** What a token is drawn inside of. */
interface Around {
  readonly isInCell?: boolean;
  readonly isInLink?: boolean;
}

const LINE_BREAK = /^<br\s*\/?>$/i;
const WEB_ADDRESS = /^https?:\/\//i;

/** Blocks are drawn in sheets, which the browser skips while they are out of sight. */
const BLOCKS_PER_SHEET = 24;

/** Preact skips a node that it has seen before, so settled blocks and sheets cost nothing to draw again. */
const drawnBlocks = new WeakMap<Token, ComponentChild>();
const drawnSheets = new WeakMap<Token, ComponentChild>();

export function Markdown({ text, isComplete }: { text: string; isComplete: boolean }) {
  const [stream] = useState(() => new BlockStream());
  const { blocks, unlexed } = stream.read(text.replace(/\r(?=\n|$)/g, ''), isComplete);
  const sheets = Array.from({ length: Math.ceil(blocks.length / BLOCKS_PER_SHEET) }, (_, index) =>
    drawSheet(blocks.slice(index * BLOCKS_PER_SHEET, (index + 1) * BLOCKS_PER_SHEET)),
  );
  return (
    <div class="markdown">
      {sheets}
      {unlexed && <LongText text={reveal(unlexed)} />}
    </div>
  );
}

function drawnOnce(
  drawn: WeakMap<Token, ComponentChild>,
  key: Token,
  drawIt: () => ComponentChild,
): ComponentChild {
  if (!drawn.has(key)) drawn.set(key, drawIt());
  return drawn.get(key);
}

/** A sheet's last block is a new object whenever any block before it has changed. */
function drawSheet(blocks: Token[]): ComponentChild {
  const last = blocks.at(-1);
  const drawBlocks = () => blocks.map((block) => drawnOnce(drawnBlocks, block, () => draw(block)));
  return last && drawnOnce(drawnSheets, last, () => <div class="sheet">{drawBlocks()}</div>);
}

const drawAll = (tokens: Token[], around?: Around): ComponentChild[] =>
  tokens.map((token) => draw(token, around));

/** Tokens become elements directly. No HTML that an agent wrote is ever parsed. */
function draw(anyToken: Token, around: Around = {}): ComponentChild {
  const token = anyToken as MarkedToken;
  const drawBlock = (tag: string, tokens: Token[], attributes = {}) =>
    h(tag, { dir: directionOf(token.raw), ...attributes }, drawAll(tokens));
  switch (token.type) {
    case 'space':
      return null;
    case 'def':
      return <p dir={directionOf(token.raw)}>{reveal(token.raw.trim())}</p>;
    case 'paragraph':
      return token.text.length > MAX_INLINE ? (
        <LongText text={reveal(token.text)} dir={directionOf(token.text)} />
      ) : (
        drawBlock('p', token.tokens)
      );
    case 'heading':
      return drawBlock(token.depth <= 2 ? 'h2' : 'h3', token.tokens);
    case 'blockquote':
      return drawBlock('blockquote', token.tokens);
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, drawAll(token.tokens, around));
    case 'hr':
    case 'br':
      return h(token.type, null);
    case 'list':
      return drawBlock(token.ordered ? 'ol' : 'ul', token.items, {
        start: token.ordered ? token.start : undefined,
      });
    case 'list_item':
      return drawBlock('li', token.tokens);
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'table':
      return drawTable(token);
    case 'code':
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0] ?? ''} />;
    case 'codespan':
      return drawCodeSpan(token.text, around);
    case 'link':
    case 'image':
      return drawLink(token, around);
    case 'html':
      if (around.isInCell && LINE_BREAK.test(token.text)) return <br />;
      return token.block ? <pre dir="ltr">{reveal(token.text.trimEnd())}</pre> : reveal(token.text);
    case 'text':
      // The token's `text` has some entities decoded already, and none may be decoded twice.
      return token.tokens ? drawAll(token.tokens, around) : reveal(decodeHTMLStrict(token.raw));
    case 'escape':
      return token.text;
  }
}

function drawTable({ header, rows }: Tokens.Table): ComponentChild {
  const drawCell = ({ header, align, text, tokens }: Tokens.TableCell) =>
    h(header ? 'th' : 'td', { class: align, dir: directionOf(text) }, drawAll(tokens, { isInCell: true }));
  const drawRow = (cells: Tokens.TableCell[]) => h('tr', null, ...cells.map(drawCell));
  return (
    <table dir={directionOf(header.map(({ text }) => text).join(' '))}>
      <thead>{drawRow(header)}</thead>
      <tbody>{rows.map(drawRow)}</tbody>
    </table>
  );
}

function drawCodeSpan(text: string, { isInLink }: Around): ComponentChild {
  const code = <code>{reveal(text)}</code>;
  const place = !isInLink && placeInCode(text);
  return place ? <FileLink {...place}>{code}</FileLink> : code;
}

/** A link always shows its address, and a web link's label is not live, so none can pose as another. Images are not fetched. */
function drawLink(token: Tokens.Link | Tokens.Image, around: Around): ComponentChild {
  const { text, tokens, title } = token;
  const isLabelled = text !== '' && text !== token.href;
  const href = token.raw.includes('[') ? decodeHTMLStrict(token.href) : token.href;
  const isWeb = WEB_ADDRESS.test(href);
  const place = !isWeb && !around.isInLink && placeInLink(href, overview.peek()?.session?.folder ?? '');
  const inside = { ...around, isInLink: around.isInLink || Boolean(place) };
  const address = [
    isWeb && !around.isInLink ? <a href={href}>{reveal(href)}</a> : drawCodeSpan(href, inside),
    title && ` "${reveal(decodeHTMLStrict(title))}"`,
  ];
  const whole = isLabelled ? [drawAll(tokens, inside), ' (', address, ')'] : address;
  return place ? <FileLink {...place}>{whole}</FileLink> : whole;
}
