import type { IBuffer, Terminal } from '@xterm/headless';

/** Wide, since a program that writes to a pipe does not wrap its progress lines. */
const COLUMNS = 240;
const ROWS = 50;
/** A row takes kilobytes, so those that scroll off are turned into text after this many characters. */
const CHUNK = 1000;

/** The public `write` works in the background, but a page's changes have to leave in order. */
interface SynchronousTerminal extends Terminal {
  readonly _core: { writeSync(text: string): void };
}

/** A terminal that keeps, as plain text, all that scrolled off it and all that it shows. */
export class Screen {
  readonly #terminal: SynchronousTerminal;
  #scrolledOff = '';

  constructor() {
    // Few outputs need the library, and `require` leaves it unevaluated until one does.
    const xterm: typeof import('@xterm/headless') = require('@xterm/headless');
    this.#terminal = new xterm.Terminal({
      cols: COLUMNS,
      rows: ROWS,
      scrollback: CHUNK,
      convertEol: true,
      allowProposedApi: true,
      logLevel: 'off',
    }) as SynchronousTerminal;

    // A handler that returns true swallows its code. These codes take time by their count, which can be billions.
    const { parser } = this.#terminal;
    for (const final of 'STLMIZ') parser.registerCsiHandler({ final }, ([count]) => Number(count) > ROWS);
    parser.registerCsiHandler({ final: 'b' }, () => true);
    // Clearing the screen spares what has scrolled off, however the output was cut into pieces.
    parser.registerCsiHandler({ final: 'J' }, ([extent]) => extent === 3);
    parser.registerEscHandler({ final: 'c' }, () => {
      this.#keepScrollback();
      return false;
    });
  }

  get text(): string {
    const { normal, active } = this.#terminal.buffer;
    const main = (this.#scrolledOff + textOf(normal, ROWS)).trimEnd();
    return active.type === 'normal' ? main : `${main}\n${textOf(active, ROWS)}`.trimEnd();
  }

  write(text: string): void {
    const terminal = this.#terminal;
    for (let start = 0; start < text.length; start += CHUNK) {
      terminal._core.writeSync(text.slice(start, start + CHUNK));
      if (terminal.buffer.normal.baseY === 0) continue;
      this.#keepScrollback();
      terminal.options.scrollback = 0;
      terminal.options.scrollback = CHUNK;
    }
  }

  #keepScrollback(): void {
    const { normal } = this.#terminal.buffer;
    this.#scrolledOff += textOf(normal, normal.baseY);
  }
}

/** A buffer's first rows, with wrapped lines joined again. */
function textOf(buffer: IBuffer, rows: number): string {
  return Array.from({ length: rows }, (_, row) => {
    const text = buffer.getLine(row)?.translateToString(true) ?? '';
    return buffer.getLine(row + 1)?.isWrapped ? text : `${text}\n`;
  }).join('');
}
