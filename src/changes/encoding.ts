import {
  asAgentReads,
  type Bytes,
  bomOf,
  isBinary,
  isUtf8,
  isUtf16,
  linesOf,
  REPLACEMENT,
  toBuffer,
  toBytes,
  toUtf16,
} from './bytes.ts';
import { applyHunks, hunksBetween } from './hunks.ts';

/** Turns UTF-8 into a file's own encoding. Undefined for text that this cannot hold. */
type Encode = (text: Bytes) => Bytes | undefined;

/** A stretch of bytes outside ASCII. In GBK, Big5 and Shift JIS a character can end in an ASCII letter. */
const NON_ASCII = /(?:[\x80-\xff]+[\x40-\x7e]?)+/g;

const runsIn = (lines: readonly Bytes[]) => lines.flatMap((line) => line.match(NON_ASCII) ?? []);

export const addsNonAscii = (before: Bytes, after: Bytes): boolean =>
  !new Set(runsIn([after])).isSubsetOf(new Set(runsIn([before])));

/**
 * What OpenCode wrote over a file that is not UTF-8, with the file's own bytes wherever the agent left the
 * text alone, and new text in the file's encoding. Undefined if any of that cannot be done exactly.
 */
export function restoreEncoding(intact: Bytes, written: Bytes, encode?: Encode): Bytes | undefined {
  // An edit to UTF-16 works on single bytes, and leaves no text that could be converted.
  if (isUtf16(intact)) return isBinary(written) ? undefined : toUtf16(intact, written);
  // The agent has replaced a binary file on purpose.
  if (isBinary(intact) && !isBinary(written)) return written;

  const lines = linesOf(intact);
  const byLine = byAppearance(lines.filter((line) => /[\x80-\xff]/.test(line)).map(withoutMargins));
  let isExact = true;
  const hunks = hunksBetween(linesOf(asAgentReads(intact)), linesOf(written)).map((hunk) => {
    const old = runsIn(lines.slice(hunk.start, hunk.end));
    const inOrder =
      old.map(asAgentReads).join(' ') === runsIn(hunk.lines).join(' ') ? old.values() : undefined;
    const byRun = byAppearance(old);
    const restored = hunk.lines.map((line) => {
      const ofLine = runsIn([byLine.get(withoutMargins(line)) ?? '']).values();
      return line.replace(NON_ASCII, (run) => {
        const inPlace = inOrder?.next().value;
        const known = ofLine.next().value ?? inPlace ?? byRun.get(run);
        const bytes = known ?? (run.includes(REPLACEMENT) ? undefined : encode?.(run));
        isExact &&= bytes !== undefined;
        return bytes ?? '';
      });
    });
    return { ...hunk, lines: restored };
  });
  return isExact ? bomOf(written) + applyHunks(lines, hunks).join('') : undefined;
}

/** `String.trim` would also take the byte A0, which is part of many characters. */
const withoutMargins = (line: Bytes) => line.replace(/^[ \t]+|\r?\n$/g, '');

/** Each text by what OpenCode shows of it. Different texts that look the same there have no entry. */
function byAppearance(texts: readonly Bytes[]): Map<Bytes, Bytes | undefined> {
  const alike = Map.groupBy(new Set(texts), asAgentReads);
  return new Map(alike.entries().map(([shown, [only, another]]) => [shown, another ? undefined : only]));
}

/** `name` is the encoding in which the editor reads the file. Undefined if the file is not in that. */
export async function encoderFor(intact: Bytes, name: string | undefined): Promise<Encode | undefined> {
  if (isUtf8WithStrayBytes(intact)) return (text) => text;
  if (!name || name.startsWith('utf')) return undefined;
  const { default: iconv } = await import('iconv-lite');
  if (!iconv.encodingExists(name) || iconv.decode(toBuffer(intact), name).includes('\ufffd'))
    return undefined;
  return (bytes) => {
    const text = toBuffer(bytes).toString();
    const encoded = iconv.encode(text, name);
    return iconv.decode(encoded, name) === text ? toBytes(encoded) : undefined;
  };
}

/** A short word in another encoding can be valid UTF-8 by chance, but not most of a file. */
function isUtf8WithStrayBytes(bytes: Bytes): boolean {
  const runs = runsIn([bytes]);
  return runs.filter(isUtf8).join('').length >= 0.8 * runs.join('').length;
}
