import type * as vscode from 'vscode';
import type { Choice } from '../core/catalog.ts';
import { Emitter } from '../core/emitter.ts';
import { Owner } from '../core/owner.ts';
import type { Store } from '../core/store.ts';
import type { Draft, Outgoing } from '../webview/messages.ts';

const KEY = 'drafts.v1';

/** All that the user has prepared for one session and its agent has not received. */
export interface Unsent extends Draft {
  sessionId: string;
  /** Pasted images, as files. */
  images: string[];
  choice: Choice;
  sending: Outgoing[];
}

const blank = (sessionId: string): Unsent => ({
  sessionId,
  text: '',
  answers: {},
  images: [],
  choice: {},
  sending: [],
});

const isBlank = ({ text, answers, images, choice, sending }: Unsent) =>
  !text && [answers, images, choice, sending].every((each) => Object.keys(each).length === 0);

/** Drafts outlive their tabs and the window. */
export class Drafts extends Owner {
  readonly #unsent = new Map<string, Unsent>();
  readonly #changed = new Emitter<{ draft: Unsent; returned?: string }>();
  readonly onChange = this.#changed.on;

  constructor(
    private readonly memory: vscode.Memento,
    store: Store,
  ) {
    super();
    for (const draft of memory.get<Unsent[]>(KEY, [])) this.#unsent.set(draft.sessionId, draft);
    // Whatever was on its way when the window closed is given back, never sent again.
    for (const { sessionId, sending } of this.#unsent.values()) {
      for (const message of sending.toReversed()) this.giveBack(sessionId, message);
    }
    this.own(store.onSession(({ before, after }) => before && after && this.#move(before.id, after.id)));
  }

  /** The same object for as long as the session lasts, even when a placeholder gives way to the real one. */
  of(sessionId: string): Readonly<Unsent> {
    const draft = this.#unsent.get(sessionId) ?? blank(sessionId);
    this.#unsent.set(sessionId, draft);
    return draft;
  }

  update(sessionId: string, changes: Partial<Unsent>, returned?: string): void {
    const draft = Object.assign(this.of(sessionId), changes);
    void this.memory.update(
      KEY,
      [...this.#unsent.values()].filter((each) => !isBlank(each)),
    );
    this.#changed.emit({ draft, returned });
  }

  /** Puts a message that was not delivered back in the message box. */
  giveBack(sessionId: string, message: Pick<Outgoing, 'text' | 'images'> & { id?: string }): void {
    const { text, images, sending } = this.of(sessionId);
    const restored = {
      text: [message.text, text].filter(Boolean).join('\n\n'),
      images: [...message.images, ...images],
      sending: sending.filter(({ id }) => id !== message.id),
    };
    this.update(sessionId, restored, message.text);
  }

  #move(from: string, to: string): void {
    const draft = this.#unsent.get(from);
    if (!draft || from === to) return;
    this.#unsent.delete(from);
    this.#unsent.set(to, draft);
    this.update(to, { sessionId: to });
  }
}
