import { DisposableStore } from '../common/disposable-store.ts';
import { isActive } from '../model/session.ts';
import type { SourceStore } from '../model/source-store.ts';
import { runOf } from '../model/task.ts';
import type { Transcript, TranscriptChange } from '../model/transcript.ts';
import { savedTurnOf } from '../tasks/task-row.ts';
import type { TaskStore } from '../tasks/task-store.ts';
import type { Rows } from './rows.ts';

export interface WatchHost {
  readonly sources: SourceStore;
  readonly rows: Rows;
  readonly tasks: TaskStore;
  /** Reads a session's newest turns, if that starts nothing. */
  loadInBackground(rowId: string): void;
}

/** Keeps one client in step with the turns of one row, whichever session stands behind it. */
export class TranscriptWatch extends DisposableStore {
  #following?: { transcript: Transcript; resources: DisposableStore };
  /** The saved turn that a task shows for as long as its session shows none. */
  #shownSaved?: string;

  constructor(
    private readonly host: WatchHost,
    private readonly rowId: string,
    private readonly send: (change: TranscriptChange) => void,
  ) {
    super();
    this.own({ dispose: () => this.#following?.resources.dispose() });
    this.own(host.rows.onOrigin((id) => id === rowId && this.#update()));
    this.#attach();
    this.resend();
  }

  /** Sends nothing where nothing is known, so that a client keeps what it had from an earlier engine. */
  resend(): void {
    const transcript = this.#following?.transcript;
    const task = this.host.tasks.get(this.rowId);
    const saved = task && !transcript?.turns.length ? savedTurnOf(task) : undefined;
    const isNews = JSON.stringify(saved) !== this.#shownSaved;
    this.#shownSaved = JSON.stringify(saved);
    if (saved && isNews) this.send({ type: 'reset', turns: [saved], hasOlder: false });
    else if (transcript?.turns.length) this.send(transcript.snapshot());
  }

  /** For a client that has missed changes. */
  restart(): void {
    this.#shownSaved = undefined;
    this.resend();
  }

  #update(): void {
    const hasSwitched = this.#attach();
    if (hasSwitched || !this.#following?.transcript.turns.length) this.resend();
    const task = this.host.tasks.get(this.rowId);
    // The queue reads the turns of a task that runs.
    if (hasSwitched && this.#following && !(task && isActive(runOf(task).state)))
      this.host.loadInBackground(this.rowId);
  }

  /** False if it already follows the right transcript. */
  #attach(): boolean {
    const { sources, rows } = this.host;
    const session = sources.session(rows.sessionIdOf(this.rowId) ?? '');
    const transcript = session && sources.transcript(session.id);
    if (transcript === this.#following?.transcript) return false;
    this.#following?.resources.dispose();
    this.#following = undefined;
    if (!session || !transcript) return true;
    const resources = new DisposableStore();
    resources.own(sources.retainTranscript(session.id));
    resources.own(transcript.onChange((change) => (this.#shownSaved ? this.resend() : this.send(change))));
    this.#following = { transcript, resources };
    return true;
  }
}
