import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { ChangeSummary } from '../model/changes.ts';
import { fileNameOf } from '../platform/file-name.ts';
import { parseJson } from '../platform/json.ts';
import { type Content, toBuffer, toBytes } from './bytes.ts';
import type { JournalFolder } from './journal-folder.ts';
import { SUMMARY_FILE } from './journal-store.ts';
import type { Change } from './reconstruct-edit.ts';

/** The name of a stored content, or null for no file. */
const Ref = z.nullable(z.string().check(z.regex(/^[\da-f]+$/)));
const Order = z.array(z.number());
const Stored = z.object({
  path: z.string(),
  before: z.optional(Ref),
  after: Ref,
  mode: z.optional(z.number()),
  caveat: z.optional(z.string()),
  movedFrom: z.optional(z.string()),
});
const Edit = z.extend(Stored, { key: z.string(), turnId: z.string(), order: Order });
const Undo = z.object({ turnId: z.string(), keys: z.array(z.string()), writes: z.array(Stored) });
const Checkpoint = z.object({ path: z.string(), content: Ref, order: Order });

type StoredChange = z.infer<typeof Stored>;
/** What a file held as hunks were undone or came back. Its order is that of the file's last edit by then. */
export type Checkpoint = z.infer<typeof Checkpoint>;
export type EditRecord = z.infer<typeof Edit>;
/** `keys` names the edits that it took back whole. */
export type UndoRecord = z.infer<typeof Undo> & { readonly name: string };

export interface History {
  /** All oldest first. An undo leaves the list when it is redone. */
  readonly edits: readonly EditRecord[];
  readonly undos: readonly UndoRecord[];
  readonly checkpoints: readonly Checkpoint[];
}

/** 0: it cannot be undone. 1: it was rebuilt with a caveat. 2: it is exact. */
export const qualityOf = ({ before, caveat }: Change | StoredChange): number =>
  before === undefined ? 0 : caveat ? 1 : 2;

/** One session's edits and undos, each in a file of its own. Of two records of one edit, the better counts. */
export class Journal {
  readonly #folder: JournalFolder;
  readonly #edits = new Map<string, EditRecord | undefined>();

  constructor(folder: JournalFolder) {
    this.#folder = folder;
  }

  async history(): Promise<History> {
    const best = new Map<string, EditRecord>();
    const undos: UndoRecord[] = [];
    const checkpoints: Checkpoint[] = [];
    for (const name of await this.#folder.names()) {
      if (name.endsWith('.undo')) {
        const undo = await this.#read(name, Undo);
        if (undo) undos.push({ ...undo, name });
      } else if (name.endsWith('.edit')) {
        if (!this.#edits.has(name)) this.#edits.set(name, await this.#read(name, Edit));
        const edit = this.#edits.get(name);
        if (edit) best.set(edit.key, edit);
      } else if (name.endsWith('.checkpoint')) {
        const checkpoint = await this.#read(name, Checkpoint);
        if (checkpoint) checkpoints.push(checkpoint);
      }
    }
    return { edits: [...best.values()].sort(inOrder), undos, checkpoints };
  }

  async addEdit(change: Change, { key, turnId, order }: Pick<EditRecord, 'key' | 'turnId' | 'order'>) {
    await this.putEdit({ ...(await this.#store(change)), key, turnId, order });
  }

  async putEdit(record: EditRecord): Promise<void> {
    const name = `${fileNameOf(record.key)}.${qualityOf(record)}.edit`;
    await this.#write(name, record);
    this.#edits.set(name, record);
  }

  /** Gives every record the path that `move` returns for its own. */
  async relocate(move: (path: string) => string): Promise<void> {
    const moved = <T extends { path: string; movedFrom?: string }>(record: T): T => ({
      ...record,
      path: move(record.path),
      movedFrom: record.movedFrom && move(record.movedFrom),
    });
    const { edits, undos } = await this.history();
    for (const edit of edits) await this.putEdit(moved(edit));
    for (const undo of undos) await this.putUndo({ ...undo, writes: undo.writes.map(moved) });
    for (const name of (await this.#folder.names()).filter((each) => each.endsWith('.checkpoint'))) {
      const checkpoint = await this.#read(name, Checkpoint);
      if (checkpoint) await this.#write(name, moved(checkpoint));
    }
  }

  async addUndo(turnId: string, keys: string[], changes: readonly Change[]): Promise<UndoRecord> {
    const writes: StoredChange[] = [];
    for (const change of changes) writes.push(await this.#store(change));
    const undo = { name: await this.#nextName('.undo'), turnId, keys, writes };
    await this.putUndo(undo);
    return undo;
  }

  /** An undo that has no write left is removed. */
  putUndo({ name, ...undo }: UndoRecord): Promise<void> {
    return undo.writes.length > 0 ? this.#write(name, undo) : this.#folder.write(name, null);
  }

  async addCheckpoint({ path, order }: EditRecord, content: Content): Promise<void> {
    const checkpoint = { path, order, content: await this.#keep(content) };
    await this.#write(await this.#nextName('.checkpoint'), checkpoint);
  }

  putSummary(summary: ChangeSummary): Promise<void> {
    return this.#write(SUMMARY_FILE, summary);
  }

  async content(ref: string | null): Promise<Content> {
    if (ref === null) return null;
    const data = await this.#folder.read(ref);
    if (!data || digest(data) !== ref)
      throw new UserError(t`Patchbay’s copy of the file is missing or damaged.`);
    return toBytes(data);
  }

  /** Sorts after all others of its kind, whatever the clock does. */
  async #nextName(extension: string): Promise<string> {
    const last = (await this.#folder.names()).findLast((name) => name.endsWith(extension)) ?? '0';
    return `${Math.max(Date.now(), Number.parseInt(last, 10) + 1)}${extension}`;
  }

  async #store({ path, before, after, mode, caveat, movedFrom }: Change): Promise<StoredChange> {
    const kept = before === undefined ? undefined : await this.#keep(before);
    return { path, before: kept, after: await this.#keep(after), mode, caveat, movedFrom };
  }

  async #keep(content: Content): Promise<string | null> {
    if (content === null) return null;
    const data = toBuffer(content);
    const ref = digest(data);
    if (!this.#folder.has(ref)) await this.#folder.write(ref, data);
    return ref;
  }

  #write(name: string, record: object): Promise<void> {
    return this.#folder.write(name, Buffer.from(JSON.stringify(record)));
  }

  /** A damaged record is as good as none. */
  async #read<T>(name: string, schema: z.ZodMiniType<T>): Promise<T | undefined> {
    return schema.safeParse(parseJson(`${await this.#folder.read(name)}`)).data;
  }
}

const digest = (data: Buffer) => createHash('sha256').update(data).digest('hex');

export const inOrder = (a: Pick<EditRecord, 'order'>, b: Pick<EditRecord, 'order'>): number =>
  a.order.map((value, index) => value - (b.order[index] ?? 0)).find(Boolean) ?? 0;
