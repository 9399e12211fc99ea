import * as vscode from 'vscode';
import type { HeldTranscript } from '../../client/engine-client.ts';
import { DisposableStore } from '../../common/disposable-store.ts';
import { Emitter } from '../../common/emitter.ts';
import { excerpt } from '../../common/text.ts';
import type { SessionChange } from '../../model/store.ts';
import type { Transcript } from '../../model/transcript.ts';
import type { Pointer } from '../../protocol/page.ts';
import { titleOf } from '../sessions/appearance.ts';
import { showError } from '../ui/notifications.ts';
import { pageHtml } from './html.ts';
import type { PageHost } from './page.ts';
import type { PanelParts } from './parts.ts';

/** One editor tab that shows one session. */
export class TurnPanel extends DisposableStore {
  readonly #page: Promise<PageHost>;
  readonly #switched = new Emitter();
  /** The tab has come to show another session, or its own has appeared. */
  readonly onSwitch = this.#switched.on;
  #held: HeldTranscript;

  constructor(
    readonly tab: vscode.WebviewPanel,
    public sessionId: string,
    private readonly parts: PanelParts,
  ) {
    super();
    const { webview } = tab;
    const media = vscode.Uri.joinPath(parts.context.extensionUri, 'media');
    tab.iconPath = vscode.Uri.joinPath(media, 'tab.svg');
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [media] };
    webview.html = pageHtml(webview, media);
    // This code loads while the editor starts the page.
    this.#page = import('./page.ts').then(
      ({ PageHost }) => new PageHost(this, (message) => webview.postMessage(message), parts),
    );
    this.#held = parts.engine.acquireTranscript(sessionId);
    this.#showTitle();
    const leavePage = () => this.#withPage((page) => page.leave());
    this.own({ dispose: () => this.#held.dispose() });
    this.own({ dispose: leavePage });
    this.own(tab.onDidChangeViewState(() => tab.visible || leavePage()));
    this.own(parts.engine.store.onSession((change) => this.#follow(change)));
    this.own(webview.onDidReceiveMessage((data) => this.#withPage((page) => page.receive(data))));
  }

  get transcript(): Transcript {
    return this.#held.transcript;
  }

  show(pointer: Pointer): void {
    this.#withPage((page) => page.show(pointer));
  }

  #withPage(act: (page: PageHost) => unknown): void {
    this.#page.then(act).catch((error) => showError(this.parts.log, error));
  }

  #follow({ before, after }: SessionChange): void {
    if (!after || ![(before ?? after).id, after.formerId].includes(this.sessionId)) return;
    const isOther = after.id !== this.sessionId;
    if (isOther) {
      this.sessionId = after.id;
      this.#held.dispose();
      this.#held = this.parts.engine.acquireTranscript(after.id);
    }
    this.#showTitle();
    if (isOther || !before) this.#switched.emit();
  }

  #showTitle(): void {
    const session = this.parts.engine.store.session(this.sessionId);
    if (session) this.tab.title = excerpt(titleOf(session), 40);
  }
}
