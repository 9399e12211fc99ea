import { Lexer, type Token } from 'marked';
import { keptVerbatim, restoreBlocks } from './verbatim.ts';

/** Inline syntax can take quadratic time, so a longer paragraph stays plain text. */
export const MAX_INLINE = 10_000;
/** An open block longer than this is lexed again only once it has grown by a fraction. */
const EAGER_TAIL = 8_000;
const GROWTH = 1.125;

/** Each level of quotes, lists or emphasis takes a frame of the stack and another pass over its text. */
const MAX_DEPTH = 24;

const plain = (text: string): Token => ({ type: 'text', raw: text, text });

/** Leaves whatever is nested deeper than anyone writes as plain text. */
class ShallowLexer extends Lexer {
  #depth = 0;

  override blockTokens<T extends Token[]>(source: string, tokens: Token[] = [], isClipped?: boolean): T {
    return this.#nested(source, tokens, () => super.blockTokens(source, tokens, isClipped)) as T;
  }

  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    return this.#nested(source, tokens, () => super.inlineTokens(source, tokens));
  }

  #nested(source: string, tokens: Token[], lexIt: () => unknown): Token[] {
    if (this.#depth++ < MAX_DEPTH) lexIt();
    else tokens.push(plain(source));
    this.#depth--;
    return tokens;
  }
}

export function lex(source: string): Token[] {
  const lexer = new ShallowLexer({ gfm: true });
  const blocks = restoreBlocks(lexer.blockTokens(source, lexer.tokens), lexer);
  for (const { src, tokens } of lexer.inlineQueue) {
    if (src.length > MAX_INLINE) tokens.push(plain(src));
    else lexer.inlineTokens(keptVerbatim(src), tokens);
  }
  return blocks;
}

/** Markdown that arrives in pieces. Blocks that can no longer change are lexed once and keep their identity. */
export class BlockStream {
  #settled: Token[] = [];
  #open: Token[] = [];
  #settledLength = 0;
  #lexedLength = 0;
  #text = '';

  /** `unlexed` is the end of a very long block, to be shown as it is until its turn comes. */
  read(text: string, isComplete: boolean): { blocks: Token[]; unlexed: string } {
    if (!text.startsWith(this.#text)) this.#restart();
    this.#text = text;
    const openLength = this.#lexedLength - this.#settledLength;
    const isDue =
      isComplete || openLength < EAGER_TAIL || text.length - this.#settledLength > openLength * GROWTH;
    if (isDue && text.length > this.#lexedLength) this.#lexTail();
    const blocks = [...this.#settled, ...this.#open];
    // A link definition reaches back into blocks that were settled before it came.
    if (isComplete && blocks.some(({ type }) => type === 'def')) return { blocks: lex(text), unlexed: '' };
    return { blocks, unlexed: text.slice(this.#lexedLength) };
  }

  #restart(): void {
    this.#settled = [];
    this.#open = [];
    this.#settledLength = 0;
    this.#lexedLength = 0;
  }

  #lexTail(): void {
    const tail = this.#text.slice(this.#settledLength);
    const blocks = lex(tail);
    const settling = blocks.slice(0, firstOpenBlock(blocks));
    const raw = settling.map((block) => block.raw).join('');
    const settledCount = tail.startsWith(raw) ? settling.length : 0;
    if (settledCount > 0) {
      this.#settled = this.#settled.concat(settling);
      this.#settledLength += raw.length;
    }
    this.#open = blocks.slice(settledCount);
    this.#lexedLength = this.#text.length;
  }
}

/** The last block can still join the one before it, as "1" does when it turns into a list item. */
function firstOpenBlock(blocks: Token[]): number {
  const starts = [...blocks.keys()].filter(
    (index) => blocks[index - 1]?.type === 'space' && blocks[index]?.type !== 'space',
  );
  return starts.at(-2) ?? 0;
}
