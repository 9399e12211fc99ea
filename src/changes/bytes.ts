/** A file's bytes, one to a character, so that string methods work on any encoding and lose nothing. */
export type Bytes = string;

/** What is at a path: null where there is no file. */
export type Content = Bytes | null;

const BOM = '\xef\xbb\xbf';

export const toBytes = (data: Uint8Array): Bytes =>
  Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString('latin1');

export const toBuffer = (bytes: Bytes): Buffer => Buffer.from(bytes, 'latin1');

export const utf8 = (text: string): Bytes => toBytes(Buffer.from(text));

/** What OpenCode makes of these bytes: it reads every file as UTF-8, and writes back what it read. */
export const asAgentReads = (bytes: Bytes): Bytes => utf8(toBuffer(bytes).toString());

/** True of UTF-16 too, whose lines cannot be told apart byte by byte. */
export const isBinary = (bytes: Bytes): boolean => bytes.includes('\0');

export const bomOf = (bytes: Bytes): Bytes => (bytes.startsWith(BOM) ? BOM : '');

export const withoutBom = (bytes: Bytes): Bytes => bytes.slice(bomOf(bytes).length);

/** Each line keeps its ending. A byte order mark is part of no line. */
export const linesOf = (bytes: Bytes): Bytes[] =>
  withoutBom(bytes) ? withoutBom(bytes).split(/(?<=\n)/) : [];

export const withLf = (bytes: Bytes): Bytes => bytes.replaceAll('\r\n', '\n');

/** Gives text the line ending that `sample` uses. */
export const endedLike = (sample: Bytes, bytes: Bytes): Bytes =>
  sample.includes('\r\n') ? bytes.replace(/\r?\n/g, '\r\n') : bytes;
