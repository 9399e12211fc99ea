import type { Lexer, MarkedToken, Token, Tokens } from 'marked';

// Agents write TeX, arithmetic and names in which Markdown would take characters for markup and drop them.

const CODE = /(?<!`)(?<ticks>`+)(?!`)[\s\S]*?(?<!`)\k<ticks>(?!`)/;
/** A lone `$` opens and closes only next to the formula, and not before a digit, which keeps prices out. */
const TEX =
  /\$\$[^`]{1,2000}?\$\$|\$(?![\s$])(?:[^$`\n\\]|\\.){1,500}(?<!\s)\$(?!\d)|\\\([^`]{1,500}?\\\)|\\\[[^`]{1,2000}?\\\]|\\begin\{(?<environment>\w{1,20}\*?)\}[^`]{1,2000}?\\end\{\k<environment>\}/;
const ADDRESS = /\]\([^\s)]{0,500}|https?:\/\/\S*|<[a-z/][^<>\n$]{0,500}>/;
/** `2*3*4`, `2**8`, `1~2`, `__init__`, and the backslashes of `C:\a\.git`. */
const NOT_MARKUP =
  /(?<=[a-zA-Z\d)])(?:[*~](?=[a-zA-Z\d(])|\*\*(?=\d))|\b__[a-z]+(?:_[a-z]+)*__\b|\b[A-Za-z]:(?:\\[\w.$@-]+)+/;

const INLINE = new RegExp(
  `${CODE.source}|${ADDRESS.source}|(?<verbatim>${TEX.source}|${NOT_MARKUP.source})|\\\\.`,
  'g',
);
const CELL_BORDER = new RegExp(`${CODE.source}|${TEX.source}|\\\\.|(?<border>\\|)`, 'g');
const ANY_BORDER = /\\.|(?<border>\|)/g;
const OPENS_FORMULA = /^ *(?:\$\$|\\\[|\\begin\{\w+\*?\})/m;
const FORMULAS = new RegExp(TEX.source, 'g');
const MAX_FORMULA = 4000;

/** Inline Markdown with the marks of TeX and the like escaped. */
export const keptVerbatim = (source: string): string =>
  source.replace(INLINE, (match, ...rest) =>
    rest.at(-1).verbatim ? match.replace(/[$&*<[\\\]_~]/g, '\\$&') : match,
  );

/** Gives back to blocks, at any depth, the characters that block syntax took from them. */
export function restoreBlocks(blocks: Token[], lexer: Lexer): Token[] {
  const restored: Token[] = [];
  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index] as MarkedToken;
    if (block.type === 'table') restoreCells(block, lexer);
    if (block.type === 'blockquote') block.tokens = restoreBlocks(block.tokens, lexer);
    if (block.type === 'list')
      for (const item of block.items) item.tokens = restoreBlocks(item.tokens, lexer);
    const formula = brokenFormulaAt(blocks, index);
    const raw = formula.map((each) => each.raw).join('');
    restored.push(
      raw ? { type: 'paragraph', raw, text: raw.trim(), tokens: lexer.inline(raw.trim()) } : block,
    );
    index += Math.max(formula.length - 1, 0);
  }
  return restored;
}

/** A line of a displayed formula that begins with `-`, `+` or `=` breaks it into headings and lists. */
function brokenFormulaAt(blocks: Token[], start: number): Token[] {
  const isOpen = (text: string) => OPENS_FORMULA.test(text.replace(FORMULAS, ''));
  const first = blocks[start];
  if (!first || !/^(?:paragraph|text|heading)$/.test(first.type)) return [];
  if (first.raw.length > MAX_FORMULA || !OPENS_FORMULA.test(first.raw) || !isOpen(first.raw)) return [];
  let text = first.raw;
  for (const [count, { type, raw }] of blocks.slice(start + 1, start + 12).entries()) {
    text += raw;
    if (type === 'code' || /\n\n(?!\n*$)/.test(text) || text.length > MAX_FORMULA) break;
    if (!isOpen(text)) return blocks.slice(start, start + count + 2);
  }
  return [];
}

/** A row with more cells than the header loses the rest. Most often a `|` in code or a formula is the cause. */
function restoreCells({ raw, header, rows }: Tokens.Table, lexer: Lexer): void {
  const lines = raw.split('\n').slice(2);
  for (const [index, row] of rows.entries()) {
    const line = lines[index]?.trim() ?? '';
    if (line.length > MAX_FORMULA || cellsOf(line, ANY_BORDER).length <= header.length) continue;
    const texts = cellsOf(line, CELL_BORDER);
    for (const [column, cell] of row.entries()) {
      const own = texts.slice(column, column === row.length - 1 ? undefined : column + 1);
      cell.text = own.join('|').trim().replaceAll('\\|', '|');
      cell.tokens = lexer.inline(cell.text);
    }
  }
}

function cellsOf(line: string, borders: RegExp): string[] {
  const cuts = [...line.matchAll(borders)].flatMap(({ index, groups }) => (groups?.border ? index : []));
  const cells = [-1, ...cuts].map((cut, at) => line.slice(cut + 1, cuts[at]));
  return cells.slice(cuts[0] === 0 ? 1 : 0, cells.at(-1) === '' ? -1 : undefined);
}
