export interface Line {
  readonly text: string;
  /** Set when the text is only the line's beginning: it passed the cap, or the stream ended within it. */
  readonly cut?: 'too-long' | 'unfinished';
}

const MAX_LINE_LENGTH = 16 * 1024 * 1024;

/**
 * Splits UTF-8 at line feeds, wherever the chunks happen to end, and skips blank lines.
 * Node's readline would also split at U+2028, which JSON leaves unescaped, and has no cap.
 */
export async function* readLines(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  maxLength = MAX_LINE_LENGTH,
): AsyncGenerator<Line> {
  const decoder = new TextDecoder();
  let held = '';
  const hold = (text: string) => {
    if (held.length <= maxLength) held += text;
  };
  function* release(cut?: Line['cut']): Generator<Line> {
    if (held.length > maxLength) yield { text: held.slice(0, maxLength), cut: 'too-long' };
    else if (held.trim()) yield { text: held.replace(/\r$/, ''), cut };
    held = '';
  }

  for await (const chunk of chunks) {
    const [first = '', ...others] = decoder.decode(chunk, { stream: true }).split('\n');
    hold(first);
    for (const text of others) {
      yield* release();
      hold(text);
    }
  }
  hold(decoder.decode());
  yield* release('unfinished');
}
