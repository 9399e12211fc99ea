import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod/mini';
import { t } from '../core/l10n.ts';
import { Problem } from '../core/problem.ts';
import { readChecked } from '../sources/json.ts';
import { type Content, toBuffer, toBytes } from './bytes.ts';
import type { Change } from './recover.ts';
import { fileNameOf, PRIVATE } from './shelf.ts';

/** The name of a stored content, or null for no file. */
const Ref = z.nullable(z.string().check(z.regex(/^[\da-f]+$/)));
const Stored = z.object({
  path: z.string(),
  before: z.optional(Ref),
  after: Ref,
  mode: z.optional(z.number()),
  caveat: z.optional(z.string()),
});
const Edit = z.extend(Stored, { key: z.string(), turnId: z.string(), order: z.array(z.number()) });
const Undo = z.object({ turnId: z.string(), keys: z.array(z.string()), writes: z.array(Stored) });

export type StoredChange = z.infer<typeof Stored>;
export type EditRecord = z.infer<typeof Edit>;
/** `keys` names the edits that it took back whole. */
export type UndoRecord = z.infer<typeof Undo> & { readonly name: string };

export interface History {
  /** Both oldest first. An undo leaves the list when it is redone. */
  readonly edits: readonly EditRecord[];
  readonly undos: readonly UndoRecord[];
}

/** 0: it cannot be undone. 1: it was rebuilt with a caveat. 2: it is exact. */
export const qualityOf = ({ before, caveat }: Change | StoredChange): number =>
  before === undefined ? 0 : caveat ? 1 : 2;

/**
 * One session's edits and undos on disk. Each is a file that never changes, so windows need no lock: when
 * two record the same edit, the better record counts.
 */
export class Journal {
  readonly #directory: string;
  readonly #edits = new Map<string, EditRecord | undefined>();

  constructor(directory: string) {
    this.#directory = directory;
  }

  async history(): Promise<History> {
    const names = existsSync(this.#directory) ? (await readdir(this.#directory)).sort() : [];
    const best = new Map<string, EditRecord>();
    const undos: UndoRecord[] = [];
    for (const name of names) {
      if (name.endsWith('.undo')) {
        const undo = await this.#read(name, Undo);
        if (undo) undos.push({ ...undo, name });
      } else if (name.endsWith('.edit')) {
        if (!this.#edits.has(name)) this.#edits.set(name, await this.#read(name, Edit));
        const edit = this.#edits.get(name);
        if (edit) best.set(edit.key, edit);
      }
    }
    return { edits: [...best.values()].sort(inOrder), undos };
  }

  async addEdit(change: Change, place: Pick<EditRecord, 'key' | 'turnId' | 'order'>): Promise<void> {
    const record = { ...(await this.#store(change)), ...place };
    const name = `${fileNameOf(place.key)}.${qualityOf(change)}.edit`;
    await this.#write(name, JSON.stringify(record));
    this.#edits.set(name, record);
  }

  /** Resolves to the record's name. */
  async addUndo(turnId: string, keys: readonly string[], changes: readonly Change[]): Promise<string> {
    const writes: StoredChange[] = [];
    for (const change of changes) writes.push(await this.#store(change));
    const last = (await this.history()).undos.at(-1)?.name ?? '0';
    const name = `${Math.max(Date.now(), Number.parseInt(last, 10) + 1)}-${process.pid}.undo`;
    await this.#write(name, JSON.stringify({ turnId, keys, writes }));
    return name;
  }

  removeUndo(name: string): Promise<void> {
    return rm(join(this.#directory, name), { force: true });
  }

  async content(ref: string | null): Promise<Content> {
    if (ref === null) return null;
    const data = await readFile(join(this.#directory, ref)).catch(() => undefined);
    if (!data || digest(data) !== ref)
      throw new Problem(t`Patchbay’s copy of the file is missing or damaged.`);
    return toBytes(data);
  }

  async #store({ before, after, ...rest }: Change): Promise<StoredChange> {
    const kept = before === undefined ? undefined : await this.#keep(before);
    return { ...rest, before: kept, after: await this.#keep(after) };
  }

  async #keep(content: Content): Promise<string | null> {
    if (content === null) return null;
    const data = toBuffer(content);
    const ref = digest(data);
    if (!existsSync(join(this.#directory, ref))) await this.#write(ref, data);
    return ref;
  }

  async #write(name: string, data: string | Buffer): Promise<void> {
    if (!existsSync(this.#directory)) await mkdir(this.#directory, { recursive: true, mode: 0o700 });
    await writeFileAtomic(join(this.#directory, name), data, PRIVATE);
  }

  /** A record that is damaged, or that another window has just removed, is as good as none. */
  #read<T>(name: string, schema: z.ZodMiniType<T>): Promise<T | undefined> {
    return readChecked(join(this.#directory, name), schema);
  }
}

const digest = (data: Buffer) => createHash('sha256').update(data).digest('hex');

export const inOrder = (a: Pick<EditRecord, 'order'>, b: Pick<EditRecord, 'order'>): number =>
  a.order.map((value, index) => value - (b.order[index] ?? 0)).find(Boolean) ?? 0;
