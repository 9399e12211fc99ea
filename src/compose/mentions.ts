import { readdir, realpath, stat } from 'node:fs/promises';
import { join, parse, sep } from 'node:path';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { MENTION_START, WORD_CHARACTER } from '../common/mention.ts';
import { isInside, isOnNetwork } from '../common/paths.ts';

const MAX_NAME = 255;
const MAX_DEPTH = 100;
const START = new RegExp(`${MENTION_START}(["“]?)`, 'gu');
const SEPARATOR = sep === '/' ? /\// : /[\\/]/;
/** The path that the user means is longer than the one found so far: `a.ts` in `a.tsx`, `a.ts.bak` or `src/gone`. */
const GOES_ON = new RegExp(`^[._\\-/\\\\]*${WORD_CHARACTER}`, 'u');
const RANGE = /^["”]?(?:[:：#]L?)(\d{1,9})(?::\d+)?[-–~～]L?(\d{1,9})/;
const CLOSING_QUOTE = /^(?:[:：#][\dL:\-–~～]*)?["”]/;
/** How much of the text after a path these patterns are shown. */
const LOOKAHEAD = 40;

export interface Mention {
  /** The real path. */
  readonly path: string;
  readonly isFolder: boolean;
  /** 1-based and inclusive. A single line only points into the file, and is no range. */
  readonly lines?: readonly [number, number];
}

/**
 * The files and folders that a message names with `@`. No rule can tell where a path ends in running text of
 * any script, so the folder's own names decide: the longest one that the text goes on with.
 */
export async function mentionsIn(folder: string, message: string): Promise<Mention[]> {
  const text = message.normalize();
  const walker = new Walker(text);
  const mentions = new Map<string, Mention>();
  const root = await realpath(folder).catch(() => folder);
  let readUpTo = 0;
  for (const { 0: start, 1: quote, index } of text.matchAll(START)) {
    if (index < readUpTo) continue;
    const found = await walker.find(root, index + start.length, Boolean(quote));
    if (!found) continue;
    readUpTo = found.end;
    const path = await realpath(found.path);
    if (!isInside(root, path)) {
      // `@/lib` is an import alias far more often than the system's folder.
      if (found.isFolder) continue;
      const name = text.slice(index + start.length, found.end);
      throw new UserError(t`${name} is outside the session’s folder. Name it without the @.`);
    }
    const range = found.isFolder ? null : RANGE.exec(text.slice(found.end, found.end + LOOKAHEAD));
    const ends = range?.slice(1).map(Number);
    const lines = ends && ([Math.max(Math.min(...ends), 1), Math.max(...ends)] as const);
    mentions.set(`${path}\0${lines}`, { path, isFolder: found.isFolder, lines });
  }
  return [...mentions.values()];
}

interface Found {
  readonly path: string;
  readonly isFolder: boolean;
  /** Where the path ends in the text. */
  readonly end: number;
}

interface Listing {
  /** By composed, lower-case spelling. */
  readonly names: ReadonlyMap<string, string[]>;
  /** The lengths that names have, longest first. */
  readonly lengths: readonly number[];
}

/** Follows a text through the file system, reading each folder once. */
class Walker {
  readonly #listings = new Map<string, Promise<Listing>>();

  constructor(private readonly text: string) {}

  async find(folder: string, at: number, isQuoted: boolean): Promise<Found | undefined> {
    const { root } = parse(this.text.slice(at, at + MAX_NAME));
    if (isOnNetwork(root.replaceAll('/', sep))) return undefined;
    return this.#below(root || folder, at + root.length, isQuoted, 0);
  }

  async #below(folder: string, at: number, isQuoted: boolean, depth: number): Promise<Found | undefined> {
    if (depth > MAX_DEPTH) return undefined;
    const { names, lengths } = await this.#list(folder);
    for (const length of lengths) {
      const typed = this.text.slice(at, at + length);
      const spellings = typed.length === length && names.get(typed.toLowerCase());
      if (!spellings) continue;
      // Whether another case will do is for the file system to say.
      const path = join(folder, spellings.find((name) => name.normalize() === typed) ?? typed);
      const kind = await stat(path).catch(() => undefined);
      if (!kind?.isFile() && !kind?.isDirectory()) continue;
      const isFolder = kind.isDirectory();
      const hasSlash = isFolder && SEPARATOR.test(this.text[at + length] ?? '');
      const end = at + length + Number(hasSlash);
      const deeper = hasSlash && (await this.#below(path, end, isQuoted, depth + 1));
      if (deeper) return deeper;
      const rest = this.text.slice(end, end + LOOKAHEAD);
      // A full stop after an `@` names no folder.
      const isName = hasSlash || !/^\.\.?$/.test(typed);
      if (isName && (isQuoted ? CLOSING_QUOTE.test(rest) : !GOES_ON.test(rest)))
        return { path, isFolder, end };
    }
    return undefined;
  }

  #list(folder: string): Promise<Listing> {
    const listing = this.#listings.get(folder) ?? list(folder);
    this.#listings.set(folder, listing);
    return listing;
  }
}

async function list(folder: string): Promise<Listing> {
  // A folder that cannot be listed has nothing that could be attached.
  const all = ['.', '..', ...(await readdir(folder).catch(() => []))];
  const lengths = new Set(all.map((name) => name.normalize().length));
  return {
    names: Map.groupBy(all, (name) => name.normalize().toLowerCase()),
    lengths: [...lengths].sort((a, b) => b - a),
  };
}
