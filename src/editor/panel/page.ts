import * as vscode from 'vscode';
import type { Emitter } from '../../common/emitter.ts';
import { throttle } from '../../common/throttle.ts';
import type { DraftEdit } from '../../model/draft.ts';
import type { Transcript } from '../../model/transcript.ts';
import { parseFromPage } from '../../protocol/from-page.ts';
import type { Pointer, ToPage } from '../../protocol/page.ts';
import { DraftFeed } from './draft-feed.ts';
import { Feed } from './feed.ts';
import { handle } from './handle.ts';
import { outgoingMessageOf } from './outgoing-message.ts';
import type { PanelParts } from './parts.ts';

const ANTICIPATE_MS = 500;

interface Tab {
  readonly sessionId: string;
  readonly transcript: Transcript;
  readonly onSwitch: Emitter['on'];
}

/** The extension's end of the talk with a tab's page. A hidden tab has no page, and is fed nothing. */
export class PageHost {
  #feed?: Feed;
  #draftFeed?: DraftFeed;
  #toShow?: Pointer;
  /** The engine reads ahead what sending will need. */
  readonly #anticipate = throttle(ANTICIPATE_MS, () =>
    this.parts.engine.tell('session.anticipate', { sessionId: this.tab.sessionId }),
  );
  /** The number of the page's last edit to the draft. */
  #applied = 0;

  constructor(
    private readonly tab: Tab,
    private readonly post: (message: ToPage) => PromiseLike<unknown>,
    private readonly parts: PanelParts,
  ) {
    tab.onSwitch(() => this.#feed && this.#startFeed());
  }

  /** Points the page at something, as soon as there is a page. */
  show(pointer: Pointer): void {
    if (this.#feed) this.post(pointer);
    else this.#toShow = pointer;
  }

  receive(data: unknown): unknown {
    const message = parseFromPage(data);
    const session = this.parts.engine.store.session(this.tab.sessionId);
    switch (message.type) {
      case 'ready':
        return this.#startFeed();
      case 'reload':
        return session ? this.#feed?.load('newest') : vscode.commands.executeCommand('patchbay.loadSessions');
      case 'load-older':
        return this.#feed?.load('older');
      case 'edit':
        return this.#edit(message.number, message.edit);
      default:
        return session && handle(this.parts, session, this.tab.transcript, message, this.post);
    }
  }

  /** Feeds nothing until a page next says that it is ready. */
  leave(): void {
    this.#feed?.dispose();
    this.#feed = undefined;
    this.#draftFeed?.dispose();
    this.#draftFeed = undefined;
  }

  async #edit(number: number, edit: DraftEdit): Promise<void> {
    const { engine, drafts, messenger } = this.parts;
    const draft = drafts.of(this.tab.sessionId);
    const session = engine.store.session(draft.sessionId);
    // A selection's text can change with no word from the editor.
    if (edit.kind === 'send') this.#draftFeed?.followEditor();
    this.#applied = number;
    const message = drafts.edit(draft.sessionId, edit);
    if (edit.kind === 'type' && draft.text) this.#anticipate.schedule();
    if (!message) return;
    if (session) await messenger.send(session, outgoingMessageOf(this.parts, session, message));
    // The message is still here only if its session went before the outbox had it.
    drafts.giveBack(draft.sessionId, message.id);
  }

  #startFeed(): void {
    this.leave();
    const { sessionId } = this.tab;
    const postDraft = () =>
      this.post({ type: 'draft', draft: this.parts.drafts.view(sessionId), applied: this.#applied });
    // The draft goes first, so that the page never shows a box that is not yet the draft's.
    this.#draftFeed = new DraftFeed(sessionId, postDraft, this.parts);
    this.#feed = new Feed(sessionId, this.tab.transcript, this.post, this.parts);
    if (this.#toShow) this.post(this.#toShow);
    this.#toShow = undefined;
  }
}
