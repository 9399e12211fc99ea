import * as vscode from 'vscode';
import type { Disposable } from '../../core/emitter.ts';
import { Owner } from '../../core/owner.ts';
import type { SessionChange } from '../../core/store.ts';
import { excerpt } from '../../core/text.ts';
import type { ToPage } from '../../webview/messages.ts';
import { showProblem } from '../notifications.ts';
import { titleOf } from '../sessions/appearance.ts';
import { Feed } from './feed.ts';
import { handle } from './handle.ts';
import { pageHtml } from './html.ts';
import type { PanelParts } from './parts.ts';

/** One editor tab that shows one session. A hidden tab has no page, and is fed nothing. */
export class TurnPanel extends Owner {
  #feed?: Feed;
  #viewing: Disposable;
  #toShow?: ToPage;

  constructor(
    readonly tab: vscode.WebviewPanel,
    public sessionId: string,
    private readonly parts: PanelParts,
  ) {
    super();
    const media = vscode.Uri.joinPath(parts.context.extensionUri, 'media');
    tab.iconPath = vscode.Uri.joinPath(media, 'tab.svg');
    tab.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [media] };
    tab.webview.html = pageHtml(tab.webview, media);
    this.#viewing = parts.store.view(sessionId);
    this.#showTitle();
    this.own({ dispose: () => this.#viewing.dispose() });
    this.own({ dispose: () => this.#stopFeed() });
    this.own(tab.onDidChangeViewState(() => tab.visible || this.#stopFeed()));
    this.own(parts.store.onSession((change) => this.#follow(change)));
    this.own(
      tab.webview.onDidReceiveMessage((data) =>
        this.#receive(data).catch((error) => showProblem(parts.log, error)),
      ),
    );
  }

  /** Points the page at something, as soon as there is a page. */
  show(message: Extract<ToPage, { type: 'show-request' | 'show-hit' }>): void {
    if (this.#feed) this.#post(message);
    else this.#toShow = message;
  }

  async #receive(data: unknown): Promise<unknown> {
    const message = (await import('./from-page.ts')).parseFromPage(data);
    const session = this.parts.store.session(this.sessionId);
    switch (message.type) {
      case 'ready':
        return this.#startFeed();
      case 'reload':
        return session ? this.#feed?.load('newest') : vscode.commands.executeCommand('patchbay.loadSessions');
      case 'load-older':
        return this.#feed?.load('older');
      default:
        return session && handle(this.parts, session, message, this.#post);
    }
  }

  #follow({ before, after }: SessionChange): void {
    if (!after || (before ?? after).id !== this.sessionId) return;
    if (after.id !== this.sessionId) {
      this.sessionId = after.id;
      this.#viewing.dispose();
      this.#viewing = this.parts.store.view(after.id);
    }
    this.#showTitle();
    if (this.#feed && before?.id !== after.id) this.#startFeed();
  }

  #showTitle(): void {
    const session = this.parts.store.session(this.sessionId);
    if (session) this.tab.title = excerpt(titleOf(session), 40);
  }

  #startFeed(): void {
    this.#stopFeed();
    this.#feed = new Feed(this.sessionId, this.#post, this.parts);
    if (this.#toShow) this.#post(this.#toShow);
    this.#toShow = undefined;
  }

  #stopFeed(): void {
    this.#feed?.dispose();
    this.#feed = undefined;
  }

  readonly #post = (message: ToPage): void => void this.tab.webview.postMessage(message);
}
