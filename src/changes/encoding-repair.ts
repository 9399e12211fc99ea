import { basename } from 'node:path';
import { t } from '../core/l10n.ts';
import { messageOf, Problem } from '../core/problem.ts';
import { agentTexts } from './agent-texts.ts';
import { type Bytes, type Content, isUtf8 } from './bytes.ts';
import { readVersion } from './disk.ts';
import { encoderFor, restoreEncoding } from './encoding.ts';
import type { Journal } from './journal.ts';
import { merge } from './merge.ts';
import type { NewEdit } from './record.ts';
import { BYTES_LOST } from './recover.ts';
import { type Buffers, writeFiles } from './write-files.ts';

export interface RepairHost {
  readonly buffers: Buffers;
  /** The encoding in which the editor reads a file. */
  encodingOf(path: string): Promise<string | undefined>;
  /** Whether an agent may write the file at any moment. */
  isBeingEdited(path: string): boolean;
  tell(edit: NewEdit, user: string, agent?: string): void;
}

interface Due {
  readonly journal: Journal;
  readonly edit: NewEdit;
  readonly isTakenBack: boolean;
}

/**
 * OpenCode reads every file as UTF-8 and writes back what it read, which destroys the text of any other
 * encoding. This puts those bytes back, in the journal and on disk, as if the edit had kept them.
 */
export class EncodingRepair {
  readonly #host: RepairHost;
  /** The edits that are corrected in their journal and not yet on disk, by path. */
  readonly #due = new Map<string, Due>();

  constructor(host: RepairHost) {
    this.#host = host;
  }

  get isWaiting(): boolean {
    return this.#due.size > 0;
  }

  /** Takes edits that were just recorded, oldest first. They may be taken back only if they are `isLive`. */
  async correct(journal: Journal, added: readonly NewEdit[], isLive: boolean): Promise<void> {
    if (added.length === 0) return;
    const { edits } = await journal.history();
    const repairs = new Map(edits.flatMap(({ garbled, after }) => (garbled ? [[garbled, after]] : [])));
    const departures = new Map(added.filter(({ after }) => after === null).map((edit) => [edit.path, edit]));
    const sourceOf = (edit: NewEdit) => departures.get(edit.movedFrom ?? '') ?? edit;
    const waiting = new Set(added.filter(({ after }) => after !== null));
    const isAtRisk = (edit: NewEdit) => sourceOf(edit).wasNotUtf8 || repairs.has(sourceOf(edit).before ?? '');

    // Calls made at once can end in another order than they wrote, so an edit waits for the one that it follows.
    for (let edit = waiting.values().find(isAtRisk); edit; edit = waiting.values().find(isAtRisk)) {
      waiting.delete(edit);
      const { before = null } = sourceOf(edit);
      const intact = await journal.content(repairs.get(before ?? '') ?? before);
      const corrected = await this.#correctOne(journal, edit, intact ?? '', isLive);
      if (corrected?.garbled) repairs.set(corrected.garbled, corrected.after);
    }
    for (const edit of waiting)
      if (edit.caveat === BYTES_LOST && isLive)
        this.#host.tell(edit, userTexts.lost(edit), agentTexts.lost(edit));
  }

  /** Repairs each file that no agent is about to write. Resolves to the edits whose records changed again. */
  async writeFiles(): Promise<NewEdit[]> {
    const failed: NewEdit[] = [];
    for (const [path, { journal, edit, isTakenBack }] of this.#due) {
      const [garbled, repaired] = [
        await journal.content(edit.garbled ?? null),
        await journal.content(edit.after),
      ];
      if (this.#host.isBeingEdited(path)) continue;
      try {
        const hasWritten = await this.#write(path, garbled, repaired);
        if (hasWritten && isTakenBack)
          this.#host.tell(edit, userTexts.takenBack(edit), agentTexts.takenBack(edit));
      } catch (error) {
        // The agent's next edit got in between, and brings this repair along when it is recorded.
        if (this.#host.isBeingEdited(path)) continue;
        // The journal has to say what is really in the file, or an undo would leave the damage.
        await journal.addEdit(
          { ...edit, before: await journal.content(edit.before ?? null), after: garbled, garbled },
          edit,
        );
        this.#host.tell(edit, `${userTexts.garbled(edit)} ${messageOf(error)}`);
        failed.push(edit);
      }
      this.#due.delete(path);
    }
    return failed;
  }

  async #correctOne(journal: Journal, edit: NewEdit, intact: Bytes, isLive: boolean) {
    const { path } = edit;
    const garbled = (await journal.content(edit.after)) ?? '';
    // Another window has repaired it.
    if (!isUtf8(garbled)) return undefined;
    const restored =
      restoreEncoding(intact, garbled) ??
      restoreEncoding(intact, garbled, await encoderFor(intact, await this.#host.encodingOf(path)));
    if (restored === undefined && !isLive) return void this.#host.tell(edit, userTexts.garbled(edit));
    if (restored === garbled && edit.wasNotUtf8) return undefined;

    const before = edit.movedFrom ? await journal.content(edit.before ?? null) : intact;
    const record = await journal.addEdit({ ...edit, before, after: restored ?? intact, garbled }, edit);
    const isTakenBack = restored === undefined || Boolean(this.#due.get(path)?.isTakenBack);
    this.#due.set(path, { journal, edit: { ...edit, ...record }, isTakenBack });
    return record;
  }

  /** Whatever others have changed since the edit stays. False if there was nothing left to do. */
  async #write(path: string, garbled: Content, repaired: Content): Promise<boolean> {
    const present = readVersion(path).content;
    if (present === null) return false;
    const { content, hasConflict } = merge(garbled, present, repaired);
    if (hasConflict) throw new Problem(t`Those lines have changed since.`);
    if (content !== present)
      await writeFiles([{ path, before: present, after: content }], this.#host.buffers);
    return content !== present;
  }
}

const userTexts = {
  takenBack: ({ path }: NewEdit) =>
    t`The agent’s edit of ${basename(path)} was taken back: the file is not UTF-8, and the new text could not be saved in its encoding. Tell the editor its encoding, or convert it to UTF-8.`,
  garbled: ({ path }: NewEdit) =>
    t`OpenCode garbled ${basename(path)}, which is not UTF-8. Undo restores it.`,
  lost: ({ path }: NewEdit) =>
    t`If ${basename(path)} was not UTF-8, OpenCode has garbled it, and neither Patchbay nor git has a copy. Look for “�” in it.`,
};
