import { DisposableStore } from '../common/disposable-store.ts';
import type { Disposable } from '../common/emitter.ts';
import { type Ability, isActive, isOutcome, type Session } from '../model/session.ts';
import type { SessionChange, Store } from '../model/store.ts';
import type { Ledger, TaskChange } from './ledger.ts';
import type { Task } from './task.ts';

/** Gives each task one row: its session's once the server shows that, and until then one of its own. */
export class Rows extends DisposableStore {
  /** A server lists the session of a one-shot run too, but cannot tell how that run went. */
  readonly #hiddenTwins = new Map<string, Disposable>();

  constructor(
    private readonly store: Store,
    private readonly ledger: Ledger,
  ) {
    super();
    this.own(ledger.onChange((change) => this.#show(change)));
    this.own(store.onSession((change) => this.#follow(change)));
  }

  /** Says why a queued task has not started. */
  explain(task: Task, reason: string): void {
    this.store.putSession({ ...rowOf(task), detail: reason });
  }

  /** The task as a turn. Of a run that this window did not see, only the answer is known. */
  showTurn({ id, writtenAt, prompt, state, reason, answer }: Task): void {
    const transcript = this.store.transcript(id);
    const ending = isOutcome(state) ? { outcome: state, reason } : {};
    if (answer && !transcript.turns[0]?.parts.length) {
      const parts = [{ kind: 'text', id: 'answer', text: answer } as const];
      transcript.apply({ type: 'page', turns: [{ id, startedAt: writtenAt, prompt, parts }] });
    }
    transcript.apply({ type: 'turn', head: { id, startedAt: writtenAt, prompt, ...ending } });
  }

  #show({ before, after }: TaskChange): void {
    if (before && !after?.isOneShot) {
      this.#hiddenTwins.get(before.id)?.dispose();
      this.#hiddenTwins.delete(before.id);
    }
    if (before && !after) this.store.removeSession(before.id);
    if (!after) return;
    if (after.isOneShot && after.sessionId && !this.#hiddenTwins.has(after.id))
      this.#hiddenTwins.set(after.id, this.store.hide(after.sessionId));

    const session = this.store.session(after.sessionId ?? '');
    // A task that ended during a reload is shown at work first, so that its ending is news.
    if (!session || (!before && isActive(after.state))) {
      if (before && after.state !== 'queued') this.showTurn(after);
      this.store.putSession(rowOf(after));
    }
    if (session && (before || isSettled(after, session))) this.#handOver(after, session);
  }

  #follow({ before, after }: SessionChange): void {
    const session = after ?? before;
    const task = session?.source === 'opencode' && this.ledger.find(session.id);
    if (!task || task.isOneShot) return;
    if (!after) this.ledger.remove(task.id);
    else if (isSettled(task, after)) this.#handOver(task, after);
  }

  #handOver({ id }: Task, session: Session): void {
    if (this.store.session(id)) this.store.replaceSession(id, session);
  }
}

/** A session is listed as idle until its state has been read. */
const isSettled = (task: Task, session: Session) => session.state !== 'idle' || !isActive(task.state);

export function rowOf({ id, folder, title, state, reason, updatedAt, sessionId }: Task): Session {
  const can: Ability[] = isActive(state) ? ['stop'] : ['delete'];
  if (state === 'queued') can.push('reorder');
  if (sessionId && !isActive(state)) can.push('send');
  if (!sessionId) can.push('rename');
  return { id, source: 'tasks', badge: 'Task', folder, title, state, detail: reason, updatedAt, can };
}
