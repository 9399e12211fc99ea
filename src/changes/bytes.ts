import * as buffer from 'node:buffer';

/** A file's bytes, one to a character, so that string methods work on any encoding and lose nothing. */
export type Bytes = string;

/** What is at a path: null where there is no file. */
export type Content = Bytes | null;

const BOM = '\xef\xbb\xbf';

export const toBytes = (data: Uint8Array): Bytes =>
  Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString('latin1');

export const toBuffer = (bytes: Bytes): Buffer => Buffer.from(bytes, 'latin1');

export const utf8 = (text: string): Bytes => toBytes(Buffer.from(text));

/** What a byte that is not UTF-8 turns into. */
export const REPLACEMENT = utf8('\ufffd');

/** What OpenCode makes of these bytes: it reads every file as UTF-8, and writes back what it read. */
export const asAgentReads = (bytes: Bytes): Bytes => utf8(toBuffer(bytes).toString());

export const isUtf8 = (bytes: Bytes): boolean => buffer.isUtf8(toBuffer(bytes));

/** UTF-16 is known by its byte order mark. */
export const isUtf16 = (bytes: Bytes): boolean =>
  /^(?:\xff\xfe|\xfe\xff)/.test(bytes) && bytes.length % 2 === 0 && decodeUtf16(bytes).isWellFormed();

/** UTF-16 as UTF-8, in which lines can be told apart byte by byte. Anything else stays as it is. */
export const fromUtf16 = (bytes: Bytes): Bytes => (isUtf16(bytes) ? utf8(decodeUtf16(bytes)) : bytes);

/** UTF-8 as the kind of UTF-16 that `sample` is. */
export const toUtf16 = (sample: Bytes, bytes: Bytes): Bytes =>
  toBytes(inByteOrderOf(sample, Buffer.from(`\ufeff${toBuffer(withoutBom(bytes))}`, 'utf16le')));

const decodeUtf16 = (bytes: Bytes) => inByteOrderOf(bytes, toBuffer(bytes)).toString('utf16le');

const inByteOrderOf = (sample: Bytes, data: Buffer) => (sample.startsWith('\xfe') ? data.swap16() : data);

export const isBinary = (bytes: Bytes): boolean => fromUtf16(bytes).includes('\0');

export const bomOf = (bytes: Bytes): Bytes => (bytes.startsWith(BOM) ? BOM : '');

export const withoutBom = (bytes: Bytes): Bytes => bytes.slice(bomOf(bytes).length);

/** Each line keeps its ending. A byte order mark is part of no line. */
export const linesOf = (bytes: Bytes): Bytes[] => withoutBom(bytes).match(/[^\n]*\n|[^\n]+/g) ?? [];

/** A lone carriage return ends a line only in a file that has no line feed. */
export const withLf = (bytes: Bytes): Bytes => bytes.replaceAll(bytes.includes('\n') ? '\r\n' : '\r', '\n');

/** Gives text the line ending that `sample` uses. */
export const endedLike = (sample: Bytes, bytes: Bytes): Bytes =>
  sample.includes('\r\n') ? bytes.replace(/\r?\n/g, '\r\n') : bytes;
