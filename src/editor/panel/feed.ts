import { DisposableStore } from '../../common/disposable-store.ts';
import { messageOf } from '../../common/errors.ts';
import { throttle } from '../../common/throttle.ts';
import { type Catalog, nextChoice } from '../../model/catalog.ts';
import type { TranscriptChange } from '../../model/transcript.ts';
import { joinAppends, type Transcript } from '../../model/transcript.ts';
import type { Overview, ToPage } from '../../protocol/page.ts';
import { catalogFor } from './catalog.ts';
import { clipForPage } from './clip.ts';
import type { PanelParts } from './parts.ts';

const FRAME_MS = 16;
/** A busy editor gets fewer and larger messages, in place of a backlog. */
const MOST_UNDELIVERED = 2;

/** Keeps one live page in step with one session: a snapshot, then numbered changes. */
export class Feed extends DisposableStore {
  readonly #flush = this.own(throttle(FRAME_MS, () => this.#postChanges()));
  readonly #changes: TranscriptChange[] = [];
  #sequence = 0;
  #history: Overview['history'] = 'loading';
  #catalog?: Catalog;
  /** The picked agent for which the catalog was last read, or the empty text for none. */
  #catalogReadFor?: string;
  #mayHaveNewOverview = false;
  #postedOverview = '';
  #streamingPartId?: string;
  #undelivered = 0;

  constructor(
    private readonly sessionId: string,
    private readonly transcript: Transcript,
    private readonly post: (message: ToPage) => PromiseLike<unknown>,
    private readonly parts: PanelParts,
  ) {
    super();
    const { engine, drafts } = parts;
    const { store } = engine;
    this.own(
      transcript.onChange((change) => {
        addChange(this.#changes, clipForPage(change));
        if (change.type !== 'append' || change.partId === this.#streamingPartId)
          return this.#flush.schedule();
        // The first words of an answer are what the user is waiting for.
        this.#streamingPartId = change.partId;
        this.#flush.hurry();
      }),
    );
    this.own(store.onRequests(this.#renewOverview));
    this.own(store.onSummary(this.#renewOverview));
    this.own(
      store.onSession(({ before, after }) => (after ?? before)?.id === sessionId && this.#renewOverview()),
    );
    this.own(drafts.onChange((changed) => changed.sessionId === sessionId && this.#renewOverview()));
    const turns = clipForPage(transcript.snapshot());
    post({ type: 'snapshot', sequence: this.#sequence, overview: this.#overview(), turns });
    void this.load('newest');
  }

  async load(page: 'newest' | 'older'): Promise<void> {
    const { engine } = this.parts;
    const session = engine.store.session(this.sessionId);
    this.#history = 'loading';
    this.#renewOverview();
    try {
      if (session && session.source !== 'new')
        await engine.call('session.loadTurns', { sessionId: session.id, page });
      this.#history = 'loaded';
    } catch (error) {
      this.#history = { error: messageOf(error) };
    }
    this.#renewOverview();
  }

  readonly #renewOverview = (): void => {
    this.#mayHaveNewOverview = true;
    this.#flush.schedule();
  };

  #postChanges(): void {
    if (this.#undelivered >= MOST_UNDELIVERED) return;
    const overview = this.#mayHaveNewOverview ? this.#overview() : undefined;
    const serialized = overview ? JSON.stringify(overview) : this.#postedOverview;
    const isNew = serialized !== this.#postedOverview;
    this.#mayHaveNewOverview = false;
    this.#postedOverview = serialized;
    if (!isNew && this.#changes.length === 0) return;
    const changes = this.#changes.splice(0);
    void this.#deliver({
      type: 'changes',
      sequence: ++this.#sequence,
      changes,
      overview: isNew ? overview : undefined,
    });
  }

  async #deliver(message: ToPage): Promise<void> {
    this.#undelivered++;
    await Promise.allSettled([this.post(message)]);
    if (this.#undelivered-- === MOST_UNDELIVERED) this.#flush.schedule();
  }

  #overview(): Overview {
    const { engine, drafts } = this.parts;
    const { store } = engine;
    const session = store.session(this.sessionId);
    const { sending, choice: picked } = drafts.of(this.sessionId);
    const lastUsed = this.transcript.turns.findLast(({ usage }) => usage)?.usage?.model;
    const chosen = nextChoice(session?.choice, picked, this.#catalog?.agents);
    const choice = { ...chosen, model: chosen.model ?? lastUsed };
    if (
      session?.can.includes('compose') &&
      (choice.model || picked.agent) &&
      this.#catalogReadFor !== (picked.agent ?? '')
    ) {
      this.#catalogReadFor = picked.agent ?? '';
      this.#loadCatalog().catch((error) =>
        this.parts.log.warn(`The model goes by its id: ${messageOf(error)}`),
      );
    }
    return {
      session: session && { ...session, state: store.stateOf(session), choice },
      model: this.#catalog?.models.find(({ id }) => id === choice.model),
      requests: store.requestsUnder(this.sessionId).map((request) => ({
        ...request,
        subagent: request.sessionId === this.sessionId ? undefined : store.session(request.sessionId)?.title,
      })),
      sending: sending.map(({ id, text, isHeld }) => ({ id, text, isHeld })),
      history: this.#history,
      changes: store.summaries.get(this.sessionId),
    };
  }

  async #loadCatalog(): Promise<void> {
    const { engine } = this.parts;
    const session = engine.store.session(this.sessionId);
    this.#catalog = session && (await catalogFor(engine, session));
    this.#renewOverview();
  }
}

/** Text that arrives within one frame travels as one change. */
function addChange(changes: TranscriptChange[], change: TranscriptChange): void {
  const joined = joinAppends(changes.at(-1), change);
  if (joined) changes.pop();
  changes.push(joined ?? change);
}
