import type * as vscode from 'vscode';
import { Emitter } from '../core/emitter.ts';
import { Owner } from '../core/owner.ts';
import type { Store } from '../core/store.ts';
import type { Draft } from '../webview/messages.ts';

const KEY = 'drafts.v1';

interface Unsent extends Draft {
  /** Messages that the agent does not have yet. */
  sending: string[];
}

const joined = (...texts: string[]) => texts.filter(Boolean).join('\n\n');

const isEmpty = ({ text, sending, answers }: Unsent) =>
  !text && sending.length === 0 && Object.keys(answers).length === 0;

/** What the user has written for each session and no agent has received. It outlives tabs and reloads. */
export class Drafts extends Owner {
  readonly #unsent = new Map<string, Unsent>();
  readonly #changed = new Emitter<{ draft: Draft; returned?: string }>();
  /** A message set off, arrived, or was given back. */
  readonly onDelivery = this.#changed.on;

  constructor(
    private readonly memory: vscode.Memento,
    store: Store,
  ) {
    super();
    for (const [id, { text, sending, answers }] of Object.entries(
      memory.get<Record<string, Unsent>>(KEY, {}),
    )) {
      // Whatever was on its way when the window closed is given back, never sent again.
      this.#unsent.set(id, { text: joined(...sending, text), sending: [], answers });
    }
    this.own(store.onSession(({ before, after }) => before && after && this.#move(before.id, after.id)));
  }

  of(sessionId: string): Unsent {
    const draft = this.#unsent.get(sessionId) ?? { text: '', sending: [], answers: {} };
    this.#unsent.set(sessionId, draft);
    return draft;
  }

  update(sessionId: string, { text, answers }: Draft): void {
    Object.assign(this.of(sessionId), { text, answers });
    this.#save();
  }

  /** Holds the text while `deliver` runs, and puts it back in the message box if that fails. */
  async whileSending(sessionId: string, text: string, deliver: () => Promise<void>): Promise<void> {
    const draft = this.of(sessionId);
    let returned: string | undefined;
    draft.sending.push(text);
    this.#save();
    this.#changed.emit({ draft });
    try {
      await deliver();
    } catch (error) {
      returned = text;
      draft.text = joined(text, draft.text);
      throw error;
    } finally {
      draft.sending.splice(draft.sending.indexOf(text), 1);
      this.#save();
      this.#changed.emit({ draft, returned });
    }
  }

  #move(from: string, to: string): void {
    const draft = this.#unsent.get(from);
    if (!draft || from === to) return;
    this.#unsent.delete(from);
    this.#unsent.set(to, draft);
    this.#save();
  }

  #save(): void {
    void this.memory.update(
      KEY,
      Object.fromEntries([...this.#unsent].filter(([, draft]) => !isEmpty(draft))),
    );
  }
}
