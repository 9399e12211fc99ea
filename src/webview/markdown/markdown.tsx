import type { MarkedToken, Token, Tokens } from 'marked';
import { type ComponentChild, h } from 'preact';
import { useState } from 'preact/hooks';
import { revealHidden } from '../../core/text.ts';
import { FileLink } from '../file-link.tsx';
import { BlockStream, MAX_INLINE } from './blocks.ts';
import { CodeBlock } from './code-block.tsx';
import { LongText } from './long-text.tsx';

/** A path with a folder or a line number: `src/a.ts`, `a.ts:12`. */
const FILE_REFERENCE = /^(?=.*[/:])((?:[\w.@-]+\/)*[\w.@-]+\.[a-z]\w*)(?::(\d+)(?:[:-]\d+)?)?$/i;
const WEB_ADDRESS = /^https?:\/\//i;

/** Blocks are drawn in sheets, which the browser skips while they are out of sight. */
const BLOCKS_PER_SHEET = 24;

/** Preact skips a node that it has seen before, so settled blocks and sheets cost nothing to draw again. */
const drawnBlocks = new WeakMap<Token, ComponentChild>();
const drawnSheets = new WeakMap<Token, ComponentChild>();

export function Markdown({ text, isComplete }: { text: string; isComplete: boolean }) {
  const [stream] = useState(() => new BlockStream());
  const { blocks, unlexed } = stream.read(text.replaceAll('\r', ''), isComplete);
  const sheets = Array.from({ length: Math.ceil(blocks.length / BLOCKS_PER_SHEET) }, (_, index) =>
    drawSheet(blocks.slice(index * BLOCKS_PER_SHEET, (index + 1) * BLOCKS_PER_SHEET)),
  );
  return (
    <div class="markdown">
      {sheets}
      {unlexed && <LongText text={revealHidden(unlexed)} />}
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

const drawAll = (tokens: Token[]): ComponentChild[] => tokens.map(draw);

/** Tokens become elements directly. No HTML that an agent wrote is ever parsed. */
function draw(anyToken: Token): ComponentChild {
  const token = anyToken as MarkedToken;
  switch (token.type) {
    case 'space':
    case 'def':
      return null;
    case 'paragraph':
      return token.text.length > MAX_INLINE ? (
        <LongText text={revealHidden(token.text)} />
      ) : (
        <p>{drawAll(token.tokens)}</p>
      );
    case 'heading':
      return h(token.depth <= 2 ? 'h2' : 'h3', null, drawAll(token.tokens));
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, drawAll(token.tokens));
    case 'hr':
    case 'br':
      return h(token.type, null);
    case 'list':
      return h(token.ordered ? 'ol' : 'ul', { start: token.start || undefined }, drawAll(token.items));
    case 'list_item':
      return <li>{drawAll(token.tokens)}</li>;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'table':
      return drawTable(token);
    case 'code':
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0] ?? ''} />;
    case 'codespan':
      return drawCodeSpan(token.text);
    case 'link':
    case 'image':
      return drawLink(token);
    case 'html':
      return token.block ? <pre>{revealHidden(token.text.trimEnd())}</pre> : revealHidden(token.text);
    case 'text':
      return token.tokens ? drawAll(token.tokens) : revealHidden(token.text);
    case 'escape':
      return token.text;
  }
}

function drawTable({ header, rows }: Tokens.Table): ComponentChild {
  const drawRow = (cells: Tokens.TableCell[]) =>
    h(
      'tr',
      null,
      ...cells.map((cell) => h(cell.header ? 'th' : 'td', { class: cell.align }, drawAll(cell.tokens))),
    );
  return (
    <table>
      <thead>{drawRow(header)}</thead>
      <tbody>{rows.map(drawRow)}</tbody>
    </table>
  );
}

function drawCodeSpan(text: string): ComponentChild {
  const code = <code>{revealHidden(text)}</code>;
  const [, path, line] = (text.length < 300 && FILE_REFERENCE.exec(text)) || [];
  if (!path) return code;
  return (
    <FileLink path={path} line={line ? Number(line) : undefined}>
      {code}
    </FileLink>
  );
}

/** A label is never the link: only the address is, so it cannot pose as another. Images are not fetched. */
function drawLink({ href, text, tokens }: Tokens.Link | Tokens.Image): ComponentChild {
  const shown = revealHidden(href);
  const address = WEB_ADDRESS.test(href) ? <a href={href}>{shown}</a> : drawCodeSpan(href);
  return text && text !== href ? [drawAll(tokens), ' (', address, ')'] : address;
}
