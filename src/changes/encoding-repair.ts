import { basename } from 'node:path';
import { messageOf } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { Session } from '../model/session.ts';
import { agentTexts } from './agent-texts.ts';
import { asAgentReads, type Bytes, isUtf8, REPLACEMENT } from './bytes.ts';
import { readVersion } from './disk.ts';
import { addsNonAscii, encoderFor, restoreEncoding } from './encoding.ts';
import type { FileSnapshotCache } from './file-snapshots.ts';
import { merge } from './merge.ts';
import { BYTES_LOST, type Change } from './reconstruct-edit.ts';
import { type Buffers, writeFiles } from './write-files.ts';

const VERSIONS_TRIED = 12;

export interface RepairHost {
  readonly buffers: Buffers;
  readonly snapshots: FileSnapshotCache;
  /** The encoding in which the editor reads a file. */
  encodingOf(path: string): Promise<string | undefined>;
  readStaged(path: string): Promise<Bytes | undefined>;
  /** Whether an agent may write the file at any moment. */
  isBeingEdited(path: string): boolean;
  tell(session: Session, user: string, agent?: string): void;
}

export interface EditOrigin {
  readonly session: Session;
  /** False for an edit that is found long after it was made, and so is never taken back unasked. */
  readonly isLive: boolean;
  /** Puts another change in the journal in place of this one. */
  rewrite(change: Change): Promise<void>;
}

/** An edit that OpenCode wrote as UTF-8 over a file that was not. */
interface Garbling extends EditOrigin {
  /** From the file's own bytes, as far as they are known, to what is really on disk. */
  readonly change: Change & { readonly after: Bytes };
  readonly isRefused: boolean;
}

interface LegacyFile {
  /** The last to edit it. */
  readonly session: Session;
  /** Its versions in its own encoding, the likeliest first. */
  readonly intact: readonly Bytes[];
  /** The edits that are corrected in their journal and not yet on disk. */
  due: readonly Garbling[];
}

/**
 * OpenCode reads every file as UTF-8 and writes back what it read, which destroys the text of any other
 * encoding. This puts those bytes back, in the journal and on disk, as if the edit had kept them.
 */
export class EncodingRepair {
  readonly #host: RepairHost;
  /** A file stays after its repair: an agent that read it garbled can still write that back. */
  readonly #files = new Map<string, LegacyFile>();

  constructor(host: RepairHost) {
    this.#host = host;
  }

  get isWaiting(): boolean {
    return this.#files.size > 0;
  }

  /** The change as the file is to have it, which `writeFiles` then brings about. */
  async correct(found: Change, origin: EditOrigin): Promise<Change> {
    const { path, after, movedFrom } = found;
    const intact = await this.#intactVersions(found);
    if (intact.length === 0 && found.caveat !== BYTES_LOST) return found;
    const before = found.before && ((await this.#restore(path, intact, found.before)) ?? found.before);
    const isRestored = before !== found.before;
    const change = { ...found, before, caveat: isRestored ? undefined : found.caveat };
    if (after === null || !isUtf8(after)) return change;

    const start = movedFrom ? intact[0] : before;
    const isExact = Boolean(start && !isUtf8(start));
    const restored = start && isExact ? await this.#restore(path, [start], after) : undefined;
    if (restored === after) return change;
    // An earlier edit that is being taken back leaves this one no exact start.
    const isRefused =
      intact.length > 0 && (isExact ? restored === undefined : addsNonAscii(start ?? '', after));
    const known = this.#files.get(path);
    this.#files.set(path, {
      session: origin.session,
      intact: [...new Set([...intact, ...(known?.intact ?? [])])].slice(0, VERSIONS_TRIED),
      due: [...(known?.due ?? []), { ...origin, isRefused, change: { ...change, before: start, after } }],
    });
    return { ...change, after: (isRefused && origin.isLive ? start : restored) ?? after };
  }

  /** Repairs each file that no agent is about to write. */
  async writeFiles(): Promise<void> {
    for (const [path, file] of this.#files) {
      try {
        if (await this.#repair(path, file)) file.due = [];
      } catch (error) {
        await this.#giveUp(path, file, messageOf(error));
      }
    }
  }

  /** For when no agent is at work. */
  clear(): void {
    this.#files.clear();
  }

  /** Works from whatever the file holds by now, so it does not matter who wrote last. False if it has to wait. */
  async #repair(path: string, file: LegacyFile): Promise<boolean> {
    const { intact, due } = file;
    const present = readVersion(path).content;
    if (this.#host.isBeingEdited(path)) return false;
    const isJustWritten = due.some(({ isLive }) => isLive);
    if (present === null || !isUtf8(present) || !(isJustWritten || present.includes(REPLACEMENT)))
      return true;

    const refused = due.filter(({ isRefused, isLive }) => isRefused && isLive);
    let text = present;
    for (const { change } of refused) text = merge(change.after, text, change.before ?? '').content ?? text;
    const repaired = intact.includes(text) ? text : await this.#restore(path, intact, asAgentReads(text));
    if (repaired === undefined) {
      await this.#giveUp(path, file);
      return true;
    }
    try {
      await writeFiles([{ path, before: present, after: repaired }], this.#host.buffers);
    } catch (error) {
      if (readVersion(path).content === present) throw error;
      return this.#repair(path, file);
    }
    for (const session of new Set(refused.map(({ session }) => session)))
      this.#host.tell(session, userTexts.takenBack(path), agentTexts.takenBack(path));
    return true;
  }

  /** The journal has to say what is really in the file, or an undo would leave the damage. */
  async #giveUp(path: string, { intact, due, session }: LegacyFile, cause = ''): Promise<void> {
    this.#files.delete(path);
    if (intact.length > 0) {
      for (const { change, rewrite } of due) if (!change.movedFrom) await rewrite(change);
      this.#host.tell(session, `${userTexts.garbled(path)} ${cause}`.trim());
    } else if (due.some(({ isLive }) => isLive))
      this.#host.tell(session, userTexts.lost(path), agentTexts.lost(path));
  }

  async #intactVersions({ path, before, after, caveat, movedFrom }: Change): Promise<Bytes[]> {
    if (before && !isUtf8(before)) return [before];
    if (!(movedFrom ? after : before)?.includes(REPLACEMENT)) return [];
    // A look in the middle of a write can see garbled text with the old bytes behind it.
    const isIntact = (bytes?: Bytes | null): bytes is Bytes =>
      Boolean(bytes && !isUtf8(bytes) && !bytes.includes(REPLACEMENT));
    const seen = this.#host.snapshots
      .look(movedFrom ?? path)
      .map(({ content }) => content)
      .filter(isIntact);
    if (seen.length > 0 || !(caveat === BYTES_LOST || movedFrom)) return seen.reverse();
    return [await this.#host.readStaged(movedFrom ?? path)].filter(isIntact);
  }

  async #restore(path: string, intact: readonly Bytes[], text: Bytes): Promise<Bytes | undefined> {
    if (!isUtf8(text)) return text;
    for (const version of intact) {
      const restored =
        restoreEncoding(version, text) ??
        restoreEncoding(version, text, await encoderFor(version, await this.#host.encodingOf(path)));
      if (restored !== undefined) return restored;
    }
    return undefined;
  }
}

const userTexts = {
  takenBack: (path: string) =>
    t`The agent’s edit of ${basename(path)} was taken back: the file is not UTF-8, and the new text could not be saved in its encoding. Tell the editor its encoding, or convert it to UTF-8.`,
  garbled: (path: string) => t`OpenCode garbled ${basename(path)}, which is not UTF-8. Undo restores it.`,
  lost: (path: string) =>
    t`If ${basename(path)} was not UTF-8, OpenCode has garbled it, and neither Patchbay nor git has a copy. Look for “�” in it.`,
};
