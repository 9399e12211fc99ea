import { isInside } from '../../common/paths.ts';

export interface Place {
  readonly path: string;
  readonly line?: number;
}

/** A path with a folder or a line number: `src/a.ts`, `a.ts:12`. */
const FILE_REFERENCE = /^(?=.*[/:])((?:[\w.@-]+\/)*[\w.@-]+\.[a-z]\w*)(?::(\d+)(?:[:-]\d+)?)?$/i;
/** `#L4`, `#L4-L9`, `:4:2`, or a heading, which leads to the top of its file. */
const POSITION = /#L?(\d+)(?:[-:CL,]+\d+)*$|:(\d+)(?:[:-]\d+)?$|#[^/#]*$/;
const FILE_URL = /^file:\/\/(?:\/(?=[a-z]:))?/i;
const ABSOLUTE = /^(?:[a-z]:)?[\\/]/i;
const MAX_LENGTH = 300;

export function placeInCode(code: string): Place | undefined {
  const [, path, line] = (code.length < MAX_LENGTH && FILE_REFERENCE.exec(code)) || [];
  return path ? { path, line: line ? Number(line) : undefined } : undefined;
}

/** Where a link leads, if that is a file in the session's folder. */
export function placeInLink(href: string, folder: string): Place | undefined {
  if (href.length > 2 * MAX_LENGTH) return undefined;
  const position = POSITION.exec(href);
  const path = href
    .slice(0, position?.index)
    .replace(FILE_URL, '')
    .replace(/(?:%[\da-f]{2})+/gi, (escapes) => new URLSearchParams(`=${escapes}`).get('') ?? escapes);
  const isInFolder = ABSOLUTE.test(path) ? folder !== '' && isInside(folder, path) : /^[^:]+$/.test(path);
  if (!isInFolder || path.split(/[\\/]/).includes('..')) return undefined;
  const line = position?.[1] ?? position?.[2];
  return { path, line: line ? Number(line) : undefined };
}
