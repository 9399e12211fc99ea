import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import PQueue from 'p-queue';
import * as z from 'zod/mini';
import { messageOf } from '../../common/errors.ts';
import type { Log } from '../../common/log.ts';
import type { Turn } from '../../model/turn.ts';
import { fileNameOf } from '../../platform/file-name.ts';
import { pathsIn } from '../../platform/files.ts';
import { parseJson, readChecked, writePrivate } from '../../platform/json.ts';
import { advanceCall, beginCall } from '../tool-call.ts';
import { UNSEEN } from './endings.ts';
import { textIn } from './parts.ts';
import { KEPT_TURNS } from './turn-log.ts';

const MAX_BYTES = 2 * 1024 * 1024;
const DAY = 24 * 60 * 60_000;
const FILE_NAME = 'turns.json';
/** Two observers date the same turn up to one slow list apart. */
export const SAME_TURN_WITHIN = 15_000;

const optionalText = z.optional(z.string());
/** All else about a call follows from these. */
const SavedCall = z.object({
  kind: z.literal('tool'),
  id: z.string(),
  name: z.string(),
  input: z.string(),
  status: z.enum(['running', 'done', 'failed']),
  output: z.string(),
});
const SavedPart = z.union([
  z.object({ kind: z.enum(['text', 'notice']), id: z.string(), text: z.string() }),
  z.pipe(
    SavedCall,
    z.transform(({ id, name, input, status, output }) => ({
      ...advanceCall(beginCall(id, name, parseJson(input) ?? input), { status, output }),
      input,
    })),
  ),
]);
const Saved = z.object({
  version: z.literal(1),
  savedAt: z.number(),
  turns: z.array(
    z.object({
      id: z.string(),
      startedAt: z.number(),
      prompt: optionalText,
      outcome: z.optional(z.enum(['done', 'failed', 'stopped', 'incomplete'])),
      reason: optionalText,
      parts: z.array(SavedPart),
    }),
  ),
});

/** The turns seen so far, which HRack cannot give again. */
export class SavedTurns {
  readonly #root: string;
  readonly #log: Log;
  readonly #unsaved = new Map<string, readonly Turn[]>();
  readonly #writes = new PQueue({ concurrency: 1 });

  constructor(root: string, log: Log) {
    this.#root = root;
    this.#log = log;
  }

  /** Release 0.1 kept a copy for each window. This takes the newest, with what only the others knew. */
  async load(sessionId: string): Promise<Turn[]> {
    const folder = this.#folderOf(sessionId);
    const files = (await pathsIn(folder)).filter((file) => file.endsWith('.json'));
    const read = await Promise.all(
      files.map((file) =>
        readChecked(file, Saved).catch((error) =>
          this.#log.warn(`Could not read ${file}: ${messageOf(error)}`),
        ),
      ),
    );
    const copies = read.flatMap((copy) => copy ?? []).sort((a, b) => b.savedAt - a.savedAt);
    const [newest = [], ...others] = copies.map((copy) => copy.turns);
    return others.reduce<Turn[]>((turns, other) => withEarlier(withPromptsOf(turns, other), other), newest);
  }

  save(sessionId: string, turns: readonly Turn[]): void {
    this.#unsaved.set(sessionId, turns);
    this.#write(async () => {
      const latest = this.#unsaved.get(sessionId);
      if (!latest) return;
      this.#unsaved.delete(sessionId);
      const saved = { version: 1, savedAt: Date.now(), turns: newestThatFit(latest.map(asSaved)) };
      await writePrivate(join(this.#folderOf(sessionId), FILE_NAME), saved);
    });
  }

  forget(sessionId: string): void {
    this.#write(() => rm(this.#folderOf(sessionId), { recursive: true, force: true }));
  }

  /** Clears out tabs that closed while no engine was running. */
  keepOnly(sessionIds: readonly string[]): void {
    const open = new Set(sessionIds.map((id) => this.#folderOf(id)));
    this.#write(async () => {
      for (const folder of await pathsIn(this.#root)) {
        if (open.has(folder) || Date.now() - (await stat(folder)).mtimeMs < DAY) continue;
        await rm(folder, { recursive: true, force: true });
      }
    });
  }

  flush(): Promise<void> {
    return this.#writes.onIdle();
  }

  #write(change: () => Promise<void>): void {
    this.#writes
      .add(change)
      .catch((error) => this.#log.warn(`Could not update HRack's saved turns: ${messageOf(error)}`));
  }

  #folderOf(sessionId: string): string {
    return join(this.#root, fileNameOf(sessionId));
  }
}

const asSaved = (turn: Turn) => ({
  ...turn,
  parts: turn.parts.map((part) => (part.kind === 'tool' ? SavedCall.parse(part) : part)),
});

function newestThatFit(turns: readonly object[]): object[] {
  let room = MAX_BYTES;
  const fits = (turn: object) => {
    const size = Buffer.byteLength(JSON.stringify(turn));
    if (size > MAX_BYTES) return false;
    room -= size;
    return room >= 0;
  };
  return turns.toReversed().filter(fits).reverse();
}

/** Adds the turns that another observer saw before these began. Its last may be the first of these, seen late. */
export function withEarlier(turns: readonly Turn[], other: readonly Turn[]): Turn[] {
  const [first, ...rest] = turns;
  if (!first) return [...other];
  const earlier = other.filter(({ id, startedAt }) => id !== first.id && startedAt < first.startedAt);
  const last = earlier.at(-1);
  const twin = last && isSameTurn(last, first) ? earlier.pop() : undefined;
  return [
    ...earlier.map((turn) => (turn.outcome ? turn : { ...turn, ...UNSEEN })),
    twin ? { ...first, prompt: first.prompt ?? twin.prompt } : first,
    ...rest,
  ].slice(-KEPT_TURNS);
}

function isSameTurn(early: Turn, late: Turn): boolean {
  // Only its sender knows a prompt, and knows when the turn began.
  if (late.prompt && (early.prompt || late.startedAt - early.startedAt > SAME_TURN_WITHIN)) return false;
  const [a, b] = [textIn(early.parts), textIn(late.parts)];
  return early.outcome ? a === b : a.startsWith(b) || b.startsWith(a);
}

function withPromptsOf(turns: readonly Turn[], other: readonly Turn[]): Turn[] {
  const merged = [...turns];
  for (const sent of other.filter((turn) => turn.prompt)) {
    const apart = (turn: Turn) => (turn.id === sent.id ? -1 : Math.abs(turn.startedAt - sent.startedAt));
    const twin = merged
      .filter((turn) => apart(turn) < SAME_TURN_WITHIN && textIn(turn.parts).startsWith(textIn(sent.parts)))
      .sort((a, b) => apart(a) - apart(b))[0];
    if (twin && !twin.prompt) merged[merged.indexOf(twin)] = { ...twin, prompt: sent.prompt };
  }
  return merged;
}
