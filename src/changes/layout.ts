import { type Bytes, bomOf, fromUtf16, isUtf16, linesOf, toUtf16, withLf } from './bytes.ts';

type LineEnding = '\n' | '\r\n' | '\r';

/** How a text is saved, apart from its lines. */
interface Layout {
  readonly bom: Bytes;
  /** Absent where each line has its own ending. */
  readonly lineEnding?: LineEnding;
  readonly hasFinalNewline: boolean;
}

/** Every line has an ending, the last one too, so that a line is the same wherever it stands. */
interface Text {
  readonly lines: Bytes[];
  readonly layout: Layout;
}

/**
 * Three versions of a file in a form in which only changes to their lines differ. A file that an editor has
 * converted to other line endings then still merges.
 */
export function parseVersions(base: Bytes, current: Bytes, incoming: Bytes): [Text, Text, Text] {
  const ofBase = lineEndingOf(base);
  const [ofCurrent = ofBase, ofIncoming = ofBase] = [current, incoming].map(lineEndingOf);
  const staysMixed = pickChanged(ofBase, ofCurrent, ofIncoming) === 'mixed';
  return [
    parse(base, ofBase, staysMixed),
    parse(current, ofCurrent, staysMixed),
    parse(incoming, ofIncoming, staysMixed),
  ];
}

type Pick3 = <T>(base: T, current: T, incoming: T) => T;

export const pickChanged: Pick3 = (base, current, incoming) => (current === base ? incoming : current);

export const pickShared: Pick3 = (base, current, incoming) => (current === incoming ? current : base);

export const combineLayouts = (pick: Pick3, base: Layout, current: Layout, incoming: Layout): Layout => ({
  bom: pick(base.bom, current.bom, incoming.bom),
  lineEnding: pick(base.lineEnding, current.lineEnding, incoming.lineEnding),
  hasFinalNewline: pick(base.hasFinalNewline, current.hasFinalNewline, incoming.hasFinalNewline),
});

export function render({ lines, layout }: Text): Bytes {
  const whole = layout.hasFinalNewline ? lines.join('') : lines.join('').replace(/\r?\n$/, '');
  const ended = whole.replaceAll('\n', layout.lineEnding ?? '\n');
  return isUtf16(layout.bom) ? toUtf16(layout.bom, ended) : layout.bom + ended;
}

function lineEndingOf(bytes: Bytes): LineEnding | 'mixed' | undefined {
  const text = fromUtf16(bytes);
  const hasBareLf = /(?<!\r)\n/.test(text);
  if (text.includes('\r\n')) return hasBareLf ? 'mixed' : '\r\n';
  if (hasBareLf) return '\n';
  return text.includes('\r') ? '\r' : undefined;
}

function parse(bytes: Bytes, ending: LineEnding | 'mixed' | undefined, keepsEndings: boolean): Text {
  const text = fromUtf16(bytes);
  const lines = linesOf(keepsEndings ? text : withLf(text));
  const last = lines.at(-1);
  const hasFinalNewline = last === undefined || last.endsWith('\n');
  // A carriage return that ends the file must not pass for a part of the ending that is added here.
  const added = last?.endsWith('\r') || lines.at(-2)?.endsWith('\r\n') ? '\r\n' : '\n';
  return {
    lines: hasFinalNewline ? lines : lines.with(-1, last + added),
    layout: {
      bom: isUtf16(bytes) ? bytes.slice(0, 2) : bomOf(bytes),
      lineEnding: keepsEndings || ending === 'mixed' ? undefined : ending,
      hasFinalNewline,
    },
  };
}
