import * as vscode from 'vscode';
import { DisposableStore } from '../../common/disposable-store.ts';
import { t } from '../../common/l10n.ts';
import { throttle } from '../../common/throttle.ts';
import { isActive } from '../../model/session.ts';
import type { Store } from '../../model/store.ts';

/** The badge and the status bar item: the signs that stay when a notification has gone. */
export class StatusIndicators extends DisposableStore {
  readonly #item = this.own(
    vscode.window.createStatusBarItem('patchbay.status', vscode.StatusBarAlignment.Left),
  );

  constructor(
    private readonly store: Store,
    private readonly view: Pick<vscode.TreeView<unknown>, 'badge'>,
  ) {
    super();
    this.#item.name = 'Patchbay';
    const update = this.own(throttle(100, () => this.#update()));
    this.own(store.onSession(update.schedule));
    this.own(store.onRequests(update.schedule));
  }

  #update(): void {
    const { store } = this;
    const asking = new Set(store.requests.map(({ sessionId }) => store.rootOf(sessionId)));
    const others = store.sessions.filter(
      (each) => !each.parentId && isActive(each.state) && !asking.has(each),
    );
    // A source can know that a session waits without being able to say for what.
    const waitingElsewhere = others.filter(({ state }) => state === 'needs-you').length;
    const waiting = store.requests.length + waitingElsewhere;
    const queued = others.filter(({ state }) => state === 'queued').length;
    const busy = others.length - waitingElsewhere - queued;

    const needs = waiting === 1 ? t`1 needs you` : t`${waiting} need you`;
    const words = [waiting > 0 && needs, busy > 0 && t`${busy} working`, queued > 0 && t`${queued} queued`]
      .filter(Boolean)
      .join(', ');
    this.view.badge = { value: waiting, tooltip: waiting > 0 ? needs : '' };
    this.#item.text = `$(${waiting > 0 ? 'bell-dot' : 'loading~spin'}) ${words}`;
    this.#item.accessibilityInformation = { label: `Patchbay: ${words}` };
    this.#item.backgroundColor =
      waiting > 0 ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    this.#item.command = asking.size > 0 ? 'patchbay.nextRequest' : 'patchbay.goToSession';
    this.#item.tooltip = asking.size > 0 ? t`Patchbay: Answer Next Request` : t`Patchbay: Go to Session`;
    if (words) this.#item.show();
    else this.#item.hide();
  }
}
