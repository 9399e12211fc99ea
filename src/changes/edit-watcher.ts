import { basename } from 'node:path';
import type { Disposable } from '../common/emitter.ts';
import { messageOf } from '../common/errors.ts';
import type { Log } from '../common/log.ts';
import { isInside } from '../common/paths.ts';
import { throttle } from '../common/throttle.ts';
import type { Session } from '../model/session.ts';
import type { SourceStore } from '../model/source-store.ts';
import type { Part } from '../model/turn.ts';
import { locate } from '../platform/real-path.ts';
import type { FileSnapshotCache } from './file-snapshots.ts';
import { filesOfSmallFolder } from './small-folder.ts';

/** How many of the files that an agent has shown interest in are looked at again before each edit. */
const LIKELY_FILES = 20;

interface EditWatcherHost {
  readonly store: SourceStore;
  readonly log: Log;
  openFiles(): string[];
}

/** Follows one working session, and looks at each file that it is about to change or has just changed. */
export class EditWatcher implements Disposable {
  readonly #store: EditWatcherHost['store'];
  readonly #session: Session;
  readonly #snapshots: FileSnapshotCache;
  readonly #likely: () => string[];
  readonly #following: Disposable;
  readonly #announced = new Set<string>();
  /** An agent can change a file that it never read, and is often quicker than a look at that moment. */
  #wholeFolder: readonly string[] = [];
  /** Hundreds of calls can be announced at once, and one look serves them all. */
  readonly #lookAgain = throttle(20, () => this.#lookAtLikely());

  constructor({ store, log, openFiles }: EditWatcherHost, session: Session, snapshots: FileSnapshotCache) {
    const transcript = store.transcript(session.id);
    this.#store = store;
    this.#session = session;
    this.#snapshots = snapshots;
    this.#likely = () => {
      const named = transcript.turns.slice(-LIKELY_FILES).flatMap(({ parts }) => parts.flatMap(fileOf));
      return [...new Set(named.reverse())].slice(0, LIKELY_FILES).concat(openFiles().slice(0, LIKELY_FILES));
    };
    const seeLastTurn = () => {
      for (const part of transcript.turns.at(-1)?.parts ?? []) this.#see(part);
    };
    this.#following = transcript.onChange((change) => {
      if (change.type === 'part') this.#see(change.part);
      else if (change.type === 'page') seeLastTurn();
      else if (change.type === 'turn') this.#lookAtLikely();
    });
    this.#lookAtLikely();
    seeLastTurn();
    this.#listFolder().catch((error) => log.info(`Could not list ${session.folder}: ${messageOf(error)}`));
  }

  /** A call that waits for the user has read the file already, and is in nobody's way until it is allowed. */
  isEditing(path: string): boolean {
    const { id } = this.#session;
    if (this.#store.requests.some(({ sessionId }) => sessionId === id)) return false;
    return (this.#store.heldTurns(id).at(-1)?.parts ?? []).some(
      (part) =>
        part.kind === 'tool' &&
        part.action === 'edit' &&
        part.status === 'running' &&
        (!part.subject || part.edits?.some((edit) => basename(edit.path) === basename(path))),
    );
  }

  dispose(): void {
    this.#following.dispose();
    this.#lookAgain.dispose();
  }

  async #listFolder(): Promise<void> {
    this.#wholeFolder = await filesOfSmallFolder(locate(this.#session.folder, '.'));
    this.#lookAgain.hurry();
  }

  #see(part: Part): void {
    if (part.kind !== 'tool') return;
    const step = `${part.id} ${part.status} ${Boolean(part.subject)}`;
    if (this.#announced.has(step)) return;
    this.#announced.add(step);
    if (part.action === 'read') this.#lookInside(part.subject);
    if (part.action === 'command' && part.status !== 'running') this.#lookAgain.hurry();
    if (part.action !== 'edit') return;
    // A call is announced before the model has written which file it is for.
    if (!part.subject) this.#lookAgain.schedule();
    for (const edit of part.edits ?? []) {
      this.#look(edit.path);
      if (edit.kind === 'update' && edit.movedTo) this.#look(edit.movedTo);
    }
  }

  #lookAtLikely(): void {
    for (const path of this.#likely()) this.#lookInside(path);
    for (const file of this.#wholeFolder) quietly(() => this.#snapshots.look(file));
  }

  #lookInside(path: string): void {
    this.#look(path, (file) => isInside(this.#session.folder, file));
  }

  #look(path: string, isWanted = (_file: string) => true): void {
    quietly(() => {
      const file = locate(this.#session.folder, path);
      if (isWanted(file)) this.#snapshots.look(file);
    });
  }
}

function quietly(look: () => unknown): void {
  try {
    look();
  } catch {
    // If the agent does change this file, recording that edit fails in the same way and says why.
  }
}

const fileOf = (part: Part): string[] =>
  part.kind !== 'tool'
    ? []
    : part.action === 'read'
      ? [part.subject]
      : (part.edits ?? []).map(({ path }) => path);
