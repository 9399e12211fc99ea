import { Owner } from '../../core/owner.ts';
import { messageOf } from '../../core/problem.ts';
import type { Store } from '../../core/store.ts';
import { throttle } from '../../core/throttle.ts';
import type { TranscriptChange } from '../../core/transcript.ts';
import type { Overview, ToPage } from '../../webview/messages.ts';
import type { Drafts } from '../drafts.ts';
import type { Sources } from '../sources.ts';
import { clipForPage } from './clip.ts';

const FRAME_MS = 16;

/** Keeps one live page in step with one session: a snapshot, then numbered changes. */
export class Feed extends Owner {
  readonly #flush = this.own(throttle(FRAME_MS, () => this.#postChanges()));
  readonly #changes: TranscriptChange[] = [];
  #sequence = 0;
  #history: Overview['history'] = 'loading';
  #postedOverview = '';

  constructor(
    private readonly sessionId: string,
    private readonly post: (message: ToPage) => void,
    private readonly parts: { store: Store; sources: Sources; drafts: Drafts },
  ) {
    super();
    const { store, drafts } = parts;
    const transcript = store.transcript(sessionId);
    const draft = drafts.of(sessionId);
    this.own(
      transcript.onChange((change) => {
        this.#changes.push(clipForPage(change));
        this.#flush.schedule();
      }),
    );
    this.own(store.onRequests(this.#flush.schedule));
    this.own(
      store.onSession(({ before, after }) => (after ?? before)?.id === sessionId && this.#flush.schedule()),
    );
    this.own(
      drafts.onDelivery((delivery) => {
        if (delivery.draft !== draft) return;
        if (delivery.returned) post({ type: 'returned', text: delivery.returned });
        this.#flush.schedule();
      }),
    );
    const turns = clipForPage({ type: 'page', turns: transcript.turns, hasOlder: transcript.hasOlder });
    post({ type: 'snapshot', sequence: this.#sequence, overview: this.#overview(), turns, draft });
    void this.load('newest');
  }

  async load(page: 'newest' | 'older'): Promise<void> {
    const session = this.parts.store.session(this.sessionId);
    try {
      this.#setHistory('loading');
      if (session) await (await this.parts.sources.of(session)).loadTurns(session, page);
      this.#setHistory('loaded');
    } catch (error) {
      this.#setHistory({ error: messageOf(error) });
    }
  }

  #setHistory(history: Overview['history']): void {
    this.#history = history;
    this.#flush.schedule();
  }

  #postChanges(): void {
    const overview = this.#overview();
    const serialized = JSON.stringify(overview);
    const isNew = serialized !== this.#postedOverview;
    this.#postedOverview = serialized;
    if (!isNew && this.#changes.length === 0) return;
    const changes = this.#changes.splice(0);
    this.post({
      type: 'changes',
      sequence: ++this.#sequence,
      changes,
      overview: isNew ? overview : undefined,
    });
  }

  #overview(): Overview {
    const { store, drafts } = this.parts;
    const session = store.session(this.sessionId);
    return {
      session: session && { ...session, state: store.stateOf(session) },
      requests: store.requestsUnder(this.sessionId).map((request) => ({
        ...request,
        subagent: request.sessionId === this.sessionId ? undefined : store.session(request.sessionId)?.title,
      })),
      sending: drafts.of(this.sessionId).sending,
      history: this.#history,
    };
  }
}
