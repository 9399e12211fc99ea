import type { SearchResult } from '../model/turn.ts';

const FOUND_FILE = /^((?:\/|[a-z]:\\).*?):?$/i;
const FOUND_LINE = /^\s+Line (\d+):/;

/** OpenCode's `glob` and `grep` print files, each on a line of its own and followed by its matching lines. */
export function searchResultsIn(output: string): SearchResult[] {
  let path: string | undefined;
  return output
    .split('\n')
    .filter(Boolean)
    .map((text) => {
      const file = FOUND_FILE.exec(text)?.[1];
      const line = FOUND_LINE.exec(text)?.[1];
      path = file ?? path;
      return file ? { path: file } : line ? { text, path, line: Number(line) } : { text };
    });
}
