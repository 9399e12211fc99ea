import * as vscode from 'vscode';
import type { Disposable } from '../../core/emitter.ts';
import { Owner } from '../../core/owner.ts';
import type { SessionChange } from '../../core/store.ts';
import { excerpt } from '../../core/text.ts';
import type { FromPage, ToPage } from '../../webview/messages.ts';
import { showProblem } from '../notifications.ts';
import type { Patchbay } from '../patchbay.ts';
import { titleOf } from '../sessions/appearance.ts';
import { Feed } from './feed.ts';
import { pageHtml } from './html.ts';
import { openFile, openWhole } from './open.ts';

export type PanelParts = Omit<Patchbay, 'panels' | 'outcomes' | 'tree'>;

/** One editor tab that shows one session. A hidden tab has no page, and is fed nothing. */
export class TurnPanel extends Owner {
  #feed?: Feed;
  #viewing: Disposable;
  #requestToShow?: string;

  constructor(
    readonly tab: vscode.WebviewPanel,
    public sessionId: string,
    private readonly parts: PanelParts,
  ) {
    super();
    const media = vscode.Uri.joinPath(parts.context.extensionUri, 'media');
    tab.iconPath = vscode.Uri.joinPath(media, 'tab.svg');
    tab.webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [media] };
    tab.webview.html = pageHtml(tab.webview, media);
    this.#viewing = parts.store.view(sessionId);
    this.#showTitle();
    this.own({ dispose: () => this.#viewing.dispose() });
    this.own({ dispose: () => this.#stopFeed() });
    this.own(tab.onDidChangeViewState(() => tab.visible || this.#stopFeed()));
    this.own(parts.store.onSession((change) => this.#follow(change)));
    this.own(
      tab.webview.onDidReceiveMessage((data: unknown) =>
        import('./from-page.ts')
          .then(({ parseFromPage }) => this.#handle(parseFromPage(data)))
          .catch((error) => showProblem(parts.log, error)),
      ),
    );
  }

  showRequest(requestId: string): void {
    if (this.#feed) this.#post({ type: 'show-request', requestId });
    else this.#requestToShow = requestId;
  }

  #handle(message: FromPage): unknown {
    const { store, drafts, responder, documents } = this.parts;
    const { sessionId } = this;
    const run = (command: string, target: object) =>
      vscode.commands.executeCommand(`patchbay.${command}`, target);
    switch (message.type) {
      case 'ready':
        return this.#startFeed();
      case 'reload':
        return store.session(sessionId) ? this.#feed?.load('newest') : run('loadSessions', {});
      case 'load-older':
        return this.#feed?.load('older');
      case 'draft':
        return drafts.update(sessionId, message.draft);
      case 'send':
        return run('send', { sessionId, text: message.text });
      case 'stop':
      case 'continue':
        return run(message.type, { sessionId });
      case 'reply':
        return responder.reply({ id: message.requestId }, message.reply);
      case 'open-session':
        return run('goToSession', { sessionId: message.sessionId });
      case 'open-file':
        return openFile(store.session(sessionId)?.folder ?? '', message.path, message.line);
      case 'open-whole':
        return openWhole(documents, store.transcript(sessionId), message.turnId, message.partId);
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
    this.#feed = new Feed(this.sessionId, (message) => this.#post(message), this.parts);
    if (this.#requestToShow) this.showRequest(this.#requestToShow);
    this.#requestToShow = undefined;
  }

  #stopFeed(): void {
    this.#feed?.dispose();
    this.#feed = undefined;
  }

  #post(message: ToPage): void {
    void this.tab.webview.postMessage(message);
  }
}
