import { stripVTControlCharacters } from 'node:util';

/** Room for any one error, and a bound for a program that prints without end. */
const KEPT_CHARACTERS = 64 * 1024;

/** From here OpenCode prints a whole configuration file, or the lines around a mistake in front matter. */
const QUOTATION_START = /--- JSONC Input ---|(?<=Failed to parse YAML frontmatter):/;
const QUOTATION_END = '--- End ---';
const SYNTAX_ERROR = /^\w+ at line \d+, column \d+$/;
const YAML_PLACE = /^ ?[^"'`\\]*?(?: at line \d+, column \d+|\(\d+:\d+\))/;
const VALUE_FOLLOWS = ', got ';
const MISTAKE_BULLET = '↳';

/**
 * What OpenCode prints about a failure, less what it quotes of the user's configuration, which holds
 * API keys. Files, places and keys stay. It is filtered before it is cut, or a quotation could lose its start.
 */
export class ErrorOutput {
  #kept = '';
  #unfinished = '';
  #isQuoting = false;

  write(chunk: string): void {
    for (const [index, piece] of chunk.split('\n').entries()) {
      if (index > 0) this.#finishLine();
      this.#unfinished += piece.slice(0, KEPT_CHARACTERS - this.#unfinished.length);
    }
  }

  /** The end of the output. To be called once the program has written all. */
  end(): string {
    this.#finishLine();
    return this.#kept.slice(-KEPT_CHARACTERS).trim();
  }

  #finishLine(): void {
    const line = stripVTControlCharacters(this.#unfinished);
    this.#unfinished = '';
    // An error that is printed as JSON has its whole quotation on one line.
    const lines = QUOTATION_START.test(line) ? line.split('\\n') : [line];
    for (const each of lines) this.#kept += this.#filter(each);
    if (this.#kept.length > 2 * KEPT_CHARACTERS) this.#kept = this.#kept.slice(-KEPT_CHARACTERS);
  }

  #filter(line: string): string {
    if (this.#isQuoting) {
      this.#isQuoting = line.trim() !== QUOTATION_END;
      return SYNTAX_ERROR.test(line.trim()) ? `${line.trim()}\n` : '';
    }
    const start = QUOTATION_START.exec(line);
    if (!start) return `${withoutValue(line)}\n`;
    this.#isQuoting = true;
    const place = YAML_PLACE.exec(line.slice(start.index + start[0].length))?.[0];
    const said = line.slice(0, start.index) + (place ? `:${place}` : '');
    return said && `${said}\n`;
  }
}

/** OpenCode lists a schema's complaints as “↳ Expected boolean, got "yes" key.path”. */
function withoutValue(line: string): string {
  const isListed = line.startsWith(MISTAKE_BULLET);
  const got = /\bExpected /.test(line) ? line.indexOf(VALUE_FOLLOWS) : -1;
  const start = got < 0 && isListed ? line.search(/ ["{[]/) : got;
  if (!isListed) return start < 0 ? line : line.slice(0, start);
  // Another bullet, so that filtering twice takes nothing more away.
  if (start < 0) return `-${line.slice(1)}`;
  const rest = line.slice(start + (got < 0 ? 1 : VALUE_FOLLOWS.length));
  const valueEnd = /^["{[]/.test(rest)
    ? Math.max(...[...'"}]'].map((closer) => rest.lastIndexOf(closer))) + 1
    : rest.indexOf(' ');
  const key = /^ (.+)$/.exec(rest.slice(valueEnd))?.[1];
  // A very long line may have lost its end, and what looks like the key would be more of the value.
  return `-${line.slice(1, start)}${key && line.length < KEPT_CHARACTERS / 2 ? ` at ${key}` : ''}`;
}

export function withoutConfigContents(text: string): string {
  const output = new ErrorOutput();
  output.write(text);
  return output.end();
}
