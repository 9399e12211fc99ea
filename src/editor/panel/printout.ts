import { LRUCache } from 'lru-cache';
import type { Part, ToolCall, Turn } from '../../model/turn.ts';
import { Screen } from './screen.ts';

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: these are about terminal codes
const COLOURS = /\u001b\[[\d;:]*m/g;
const TERMINAL_CODES = /[\u0007\b\u001b]|\r(?!\n)/;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: see above

/** The screens of calls that still run, so that each piece of a stream is interpreted once. */
const streaming = new LRUCache<string, { screen: Screen; written: string }>({ max: 8 });
const shownParts = new WeakMap<ToolCall, ToolCall>();

/** A part with its output as a terminal would leave it. What was read from files keeps every character. */
export function asPrinted(part: Part): Part {
  if (part.kind !== 'tool' || part.action === 'read' || part.action === 'search') return part;
  const shown = shownParts.get(part) ?? { ...part, output: printoutOf(part) };
  shownParts.set(part, shown);
  return shown;
}

export const withPrintouts = (turns: readonly Turn[]): Turn[] =>
  turns.map((turn) => ({ ...turn, parts: turn.parts.map(asPrinted) }));

function printoutOf({ id, output, status }: ToolCall): string {
  const plain = output.replace(COLOURS, '');
  if (!TERMINAL_CODES.test(plain)) return plain;
  const held = streaming.get(id);
  const { screen, written } =
    held && output.startsWith(held.written) ? held : { screen: new Screen(), written: '' };
  screen.write(output.slice(written.length));
  if (status === 'running') streaming.set(id, { screen, written: output });
  else streaming.delete(id);
  return screen.text;
}
