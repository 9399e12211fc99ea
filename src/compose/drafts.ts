import { isDeepStrictEqual } from 'node:util';
import { DisposableStore } from '../common/disposable-store.ts';
import { Emitter } from '../common/emitter.ts';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { type Answer, answersTo } from '../model/answer.ts';
import { applyEdit, chipsOf, type Draft, type DraftEdit, type MessageContent } from '../model/draft.ts';
import type { QuestionRequest } from '../model/request.ts';
import type { SessionChange, Store } from '../model/store.ts';
import { type EditorState, fingerprintOf, followEditor, type Selection } from './selections.ts';
import {
  emptyDraft,
  loadDrafts,
  type Memory,
  type Pending,
  saveDrafts,
  type Unsent,
} from './stored-drafts.ts';

const MAX_SPENT = 20;

/** The one owner of what the user has composed. Drafts outlive their tabs and the window. */
export class Drafts extends DisposableStore {
  readonly #unsent = new Map<string, Unsent>();
  readonly #changed = new Emitter<Unsent>();
  readonly onChange = this.#changed.on;

  constructor(
    private readonly memory: Memory,
    private readonly store: Store,
  ) {
    super();
    for (const draft of loadDrafts(memory)) this.#unsent.set(draft.sessionId, draft);
    // Whatever was on its way when the window closed is given back, never sent again.
    for (const { sessionId, sending } of this.#unsent.values()) {
      for (const { id } of sending.toReversed()) this.giveBack(sessionId, id);
    }
    this.own(store.onSession((change) => this.#follow(change)));
  }

  /** The same object for as long as the session lasts, even when a new session gives way to the real one. */
  of(sessionId: string): Unsent {
    const draft = this.#unsent.get(sessionId) ?? emptyDraft(sessionId);
    this.#unsent.set(sessionId, draft);
    return draft;
  }

  /** What a page shows of a draft. */
  view(sessionId: string): Draft {
    const { text, selections, images } = this.of(sessionId);
    const { answers } = this.#ofRoot(sessionId);
    return { text, selections: selections.map(({ key, label }) => ({ key, label })), images, answers };
  }

  /** Whether an image is still part of a draft or of a message on its way. */
  holdsImage(path: string): boolean {
    const contents = this.#unsent.values().flatMap((draft) => [draft, ...draft.sending]);
    return contents.some(({ images }) => images.includes(path));
  }

  update(sessionId: string, changes: Partial<Unsent>): void {
    const draft = Object.assign(this.of(sessionId), changes);
    saveDrafts(this.memory, [...this.#unsent.values()]);
    this.#changed.emit(draft);
  }

  /** Applies a page's edit. `send` moves what the page showed to the messages on their way, and returns it. */
  edit(sessionId: string, edit: DraftEdit): Pending | undefined {
    if (edit.kind === 'answer') return void this.#answer(this.#ofRoot(sessionId), edit);
    const draft = this.of(sessionId);
    const chips = edit.kind === 'type' ? [] : edit.chips;
    const selections = draft.selections.filter(({ key }) => chips.includes(key));
    const spent = [...draft.spent, ...selections.map(fingerprintOf)].slice(-MAX_SPENT);
    const edited = { ...applyEdit(draft, edit), spent };
    if (edit.kind !== 'send') return void this.update(sessionId, edited);

    if (chips.some((chip) => !chipsOf(draft).includes(chip))) {
      // The page has emptied its box, and has to hear that nothing was taken.
      this.#changed.emit(draft);
      throw new UserError(t`The selection changed just as the message was sent. Check it, and send again.`);
    }
    const images = draft.images.filter((image) => chips.includes(image));
    const message = pending({ text: edit.text, selections, images });
    this.update(sessionId, { ...edited, sending: [...draft.sending, message] });
    return message;
  }

  /** Puts text that was written elsewhere than in the message box on its way. */
  enqueue(sessionId: string, text: string): Pending {
    const message = pending({ text, selections: [], images: [] });
    this.update(sessionId, { sending: [...this.of(sessionId).sending, message] });
    return message;
  }

  /** Puts a message that is still on its way back in the message box, with all its parts. */
  giveBack(sessionId: string, messageId: string): void {
    const { text, selections, images, sending } = this.of(sessionId);
    const message = sending.find(({ id }) => id === messageId);
    if (!message) return;
    const returned = message.selections.map((selection) => ({ ...selection, isLive: false }));
    this.update(sessionId, {
      text: [message.text, text].filter(Boolean).join('\n\n'),
      selections: [...returned, ...selections.filter(({ key }) => !chipsOf(message).includes(key))],
      images: [...message.images, ...images],
      sending: sending.filter((each) => each !== message),
    });
  }

  followEditor(sessionId: string, editor: EditorState): void {
    const draft = this.of(sessionId);
    const { selections, spent } = draft;
    const followed = followEditor(draft, editor);
    if (!isDeepStrictEqual(followed, { selections, spent })) this.update(sessionId, followed);
  }

  answersTo({ id, sessionId, questions }: QuestionRequest): Answer[] {
    return answersTo(questions, this.#ofRoot(sessionId).answers[id]);
  }

  /** A subagent's question shows on its own page and on its ancestors', and has one answer on all of them. */
  #ofRoot(sessionId: string): Unsent {
    return this.of(this.store.rootOf(sessionId)?.id ?? sessionId);
  }

  #answer(draft: Unsent, edit: DraftEdit): void {
    const waiting = Object.entries(applyEdit(draft, edit).answers).filter(([id]) => this.store.request(id));
    this.update(draft.sessionId, { answers: Object.fromEntries(waiting) });
  }

  #follow({ before, after }: SessionChange): void {
    if (!after) return;
    for (const id of [before?.id, after.formerId]) if (id && id !== after.id) this.#move(id, after.id);
    const hasFinished = before?.state === 'working' && after.state === 'done';
    if (hasFinished && Object.keys(this.#unsent.get(after.id)?.answers ?? {}).length > 0)
      this.update(after.id, { answers: {} });
  }

  /** Where both ids have a draft, nothing of either is lost. */
  #move(from: string, to: string): void {
    const [moved, there] = [this.#unsent.get(from), this.#unsent.get(to)];
    if (!moved) return;
    this.#unsent.delete(from);
    // A message on its way holds on to the object that it was written in.
    const [kept, other] =
      !there || moved.sending.length > 0 ? [moved, there ?? emptyDraft(to)] : [there, moved];
    this.#unsent.set(to, kept);
    this.update(to, {
      sessionId: to,
      text: [other.text, kept.text].filter(Boolean).join('\n\n'),
      selections: [...other.selections.filter(({ key }) => !chipsOf(kept).includes(key)), ...kept.selections],
      images: [...other.images, ...kept.images],
      answers: { ...other.answers, ...kept.answers },
      choice: Object.keys(kept.choice).length > 0 || !there ? kept.choice : other.choice,
    });
  }
}

const pending = (content: MessageContent<Selection>): Pending => ({
  ...content,
  id: crypto.randomUUID(),
  isHeld: false,
});
