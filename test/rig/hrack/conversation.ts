import { randomUUID } from 'node:crypto';
import type { Delta, Tool } from '../../../src/sources/hrack/protocol.ts';

/** `isOpen` marks text that was cut off and saved too late for its own turn's event. */
export type Piece = { turn: number } & ({ text: string; isOpen?: boolean } | { tool: Tool });

/** What one watch has been told of each piece. */
export type Cursor = Map<Piece, string>;

const KIB = 1024;

export const randomId = (prefix: string) => `${prefix}_${randomUUID().replaceAll('-', '')}`;

export class Conversation {
  /** OpenCode's id for it. */
  readonly id = randomId('ses');
  readonly #pieces: Piece[] = [];
  #turn = 0;

  get isEmpty(): boolean {
    return this.#turn === 0;
  }

  /** OpenCode's messages hold each output about twice, and HRack reads at most 1 MiB of them. */
  get isTooLarge(): boolean {
    return 2 * JSON.stringify(this.#pieces).length > KIB * KIB;
  }

  /** All since the last prompt, or nothing while a call is open. */
  get lastClosedTurn(): Delta {
    const isOpen = this.#pieces.some((piece) => piece.turn === this.#turn && stageOf(piece) === 'open');
    return isOpen ? { text: '', tools: [] } : this.deltaSince(this.cursor('before-last-turn'));
  }

  beginTurn(): void {
    this.#turn++;
  }

  addText(text: string, isOpen = false): void {
    this.#pieces.push({ turn: this.#turn, text, isOpen });
  }

  addTool(tool: Tool): void {
    this.#pieces.push({ turn: this.#turn, tool });
  }

  cursor(at: 'end' | 'before-last-turn'): Cursor {
    const told = this.#pieces.filter((piece) => at === 'end' || piece.turn < this.#turn);
    return new Map(told.map((piece) => [piece, stageOf(piece)]));
  }

  /** Moves the cursor past all of it, including what the limits cut. The cursor forgets other conversations. */
  deltaSince(cursor: Cursor): Delta {
    const own = new Set(this.#pieces);
    for (const piece of cursor.keys()) if (!own.has(piece)) cursor.delete(piece);
    const { text, tools } = this.#since(cursor);
    const kept = tools
      .slice(0, 64)
      .map((tool) => ({ ...tool, input: clip(tool.input), output: clip(tool.output) }));
    const delta = { text: cutMiddle(text, 64 * KIB), tools: kept };
    while (JSON.stringify(delta).length > 256 * KIB && kept.length > 1) kept.pop();
    return JSON.stringify(delta) === JSON.stringify({ text, tools }) ? delta : { ...delta, truncated: true };
  }

  #since(cursor: Cursor): Delta {
    const delta: Delta = { text: '', tools: [] };
    for (const piece of this.#pieces) {
      if (cursor.get(piece) === stageOf(piece)) continue;
      if ('tool' in piece) delta.tools.push({ ...piece.tool });
      else if (piece.isOpen && piece.turn === this.#turn) continue;
      else delta.text += piece.text;
      cursor.set(piece, stageOf(piece));
    }
    return delta;
  }
}

const stageOf = (piece: Piece): string =>
  'tool' in piece && piece.tool.output === undefined && !piece.tool.error ? 'open' : 'closed';

/** HRack clips twice, and a clipped value is always too long the second time, so it ends up encoded twice. */
const clip = (value: unknown): unknown => clipOnce(clipOnce(value));

function clipOnce(value: unknown): unknown {
  const json = JSON.stringify(value) ?? '';
  return json.length > 32 * KIB ? cutMiddle(json, 32 * KIB) : value;
}

function cutMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const kept = limit - Buffer.byteLength('\n…\n');
  return `${text.slice(0, Math.floor(kept / 2))}\n…\n${text.slice(-Math.ceil(kept / 2))}`;
}
