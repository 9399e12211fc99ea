import { LRUCache } from 'lru-cache';
import type { Disposable } from '../common/emitter.ts';
import { isActive, type Session } from './session.ts';
import { Store } from './store.ts';
import { Transcript } from './transcript.ts';

/** Beyond these, transcripts that are neither retained nor running are dropped, and loaded again on demand. */
const SPARE_TRANSCRIPTS = 30;

/** The engine's own store, which the sources write. It also holds the turns. */
export class SourceStore extends Store {
  readonly #transcripts = new Map<string, Transcript>();
  readonly #recent = new LRUCache<string, true>({
    max: SPARE_TRANSCRIPTS,
    disposeAfter: (_, id) => this.#dropIfSpare(id),
  });
  readonly #retainers = new Set<{ sessionId: string }>();
  readonly #hidden = new Set<string>();

  /** Keeps a session and its subagents out of the store, while another row stands for it. */
  hide(id: string): Disposable {
    this.#hidden.add(id);
    for (const each of [id, ...this.descendantsOf(id).map((session) => session.id)]) this.removeSession(each);
    return { dispose: () => void this.#hidden.delete(id) };
  }

  override putSession(after: Session): void {
    if (this.#hidden.has(after.id) || this.#hidden.has(after.parentId ?? '')) return;
    if (this.#transcripts.has(after.id)) this.#recent.set(after.id, true);
    super.putSession(after);
  }

  override removeSession(id: string): void {
    if (this.session(id)) this.#transcripts.delete(id);
    super.removeSession(id);
  }

  /** Makes an empty one for a session that has none, and counts as a use. To only look, use `heldTurns`. */
  transcript(sessionId: string): Transcript {
    const transcript = this.#transcripts.get(sessionId) ?? new Transcript();
    this.#transcripts.set(sessionId, transcript);
    this.#recent.set(sessionId, true);
    return transcript;
  }

  heldTurns(sessionId: string): Transcript['turns'] {
    return this.#transcripts.get(sessionId)?.turns ?? [];
  }

  /** Keeps a session's transcript in memory until disposed. */
  retainTranscript(sessionId: string): Disposable {
    const retainer = { sessionId };
    this.#retainers.add(retainer);
    return { dispose: () => this.#retainers.delete(retainer) && this.#recent.set(sessionId, true) };
  }

  isRetained(sessionId: string): boolean {
    return this.#retainers.values().some((retainer) => retainer.sessionId === sessionId);
  }

  #dropIfSpare(id: string): void {
    const isUsed = this.#recent.has(id) || this.isRetained(id) || isActive(this.session(id)?.state ?? 'idle');
    if (!isUsed) this.#transcripts.delete(id);
  }
}
