import * as vscode from 'vscode';
import type { Emitter } from '../../core/emitter.ts';
import type { ToPage } from '../../webview/messages.ts';
import { Feed } from './feed.ts';
import { parseFromPage } from './from-page.ts';
import { handle } from './handle.ts';
import type { PanelParts } from './parts.ts';

export type Pointer = Extract<ToPage, { type: 'show-request' | 'show-hit' }>;

interface Tab {
  readonly sessionId: string;
  readonly onSwitch: Emitter['on'];
}

/** The extension's end of the talk with a tab's page. A hidden tab has no page, and is fed nothing. */
export class Page {
  #feed?: Feed;
  #toShow?: Pointer;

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
    const session = this.parts.store.session(this.tab.sessionId);
    switch (message.type) {
      case 'ready':
        return this.#startFeed();
      case 'reload':
        return session ? this.#feed?.load('newest') : vscode.commands.executeCommand('patchbay.loadSessions');
      case 'load-older':
        return this.#feed?.load('older');
      default:
        return session && handle(this.parts, session, message, this.post);
    }
  }

  /** Feeds nothing until a page next says that it is ready. */
  leave(): void {
    this.#feed?.dispose();
    this.#feed = undefined;
  }

  #startFeed(): void {
    this.leave();
    this.#feed = new Feed(this.tab.sessionId, this.post, this.parts);
    if (this.#toShow) this.post(this.#toShow);
    this.#toShow = undefined;
  }
}
