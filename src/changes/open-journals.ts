import { LRUCache } from 'lru-cache';
import type { Disposable } from '../common/emitter.ts';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { Journal } from './journal.ts';
import { JournalFolder } from './journal-folder.ts';
import type { JournalStore } from './journal-store.ts';
import { Summarizer } from './summary.ts';

const RETRY_MS = 2000;

interface OpenJournal {
  readonly folder: JournalFolder;
  readonly journal: Journal;
  readonly summarizer: Summarizer;
}

/** The journals in memory: those used last, and every one that has something which the disk refused. */
export class OpenJournals implements Disposable {
  readonly #journalStore: JournalStore;
  readonly #report: (error: UserError) => void;
  readonly #recent = new LRUCache<string, OpenJournal>({ max: 30 });
  readonly #unstored = new Map<string, OpenJournal>();
  #retry?: NodeJS.Timeout;

  constructor(journalStore: JournalStore, report: (error: UserError) => void) {
    this.#journalStore = journalStore;
    this.#report = report;
  }

  of(sessionId: string): OpenJournal {
    const open = this.#recent.get(sessionId) ?? this.#unstored.get(sessionId) ?? this.#open(sessionId);
    this.#recent.set(sessionId, open);
    return open;
  }

  dispose(): void {
    void this.#store().then(() => clearInterval(this.#retry));
  }

  #open(sessionId: string): OpenJournal {
    const folder = new JournalFolder(this.#journalStore.folderOf(sessionId), (error) => {
      if (this.#unstored.size === 0) this.#beginRetrying(error);
      this.#unstored.set(sessionId, open);
    });
    const journal = new Journal(folder);
    const open = { folder, journal, summarizer: new Summarizer(journal) };
    return open;
  }

  #beginRetrying(error: unknown): void {
    this.#retry = setInterval(() => this.#store(), RETRY_MS).unref();
    this.#report(
      new UserError(
        t`Patchbay cannot store its copies of the files that agents edit. Undo works while its engine runs, and the copies are stored as soon as they can be. ${messageOf(error)}`,
        'show-log',
      ),
    );
  }

  async #store(): Promise<void> {
    for (const [sessionId, { folder }] of this.#unstored) {
      await folder.flush();
      if (folder.isStored) this.#unstored.delete(sessionId);
    }
    if (this.#unstored.size === 0) clearInterval(this.#retry);
  }
}
