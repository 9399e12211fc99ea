import * as vscode from 'vscode';
import { DisposableStore } from '../../common/disposable-store.ts';
import { t } from '../../common/l10n.ts';
import { throttle } from '../../common/throttle.ts';
import type { Request } from '../../model/request.ts';
import { sentenceOf, summaryOf } from '../../model/request-summary.ts';
import type { Store } from '../../model/store.ts';
import type { WindowEngine } from '../engine/window-engine.ts';
import { DOUBLE_CLICK_MS } from '../ui/double-click.ts';
import { type Button, commandButton, notify } from '../ui/notifications.ts';

/** The editor hides a warning after this long in a focused window, and does not tell us. */
const TOAST_MS = 12_000;

interface Toast {
  readonly requestId: string;
  /** The other requests that its text counts. */
  readonly counted: ReadonlySet<string>;
  isOnScreen: boolean;
}

/** Announces requests, one notification at a time. */
export class RequestNotifier extends DisposableStore {
  readonly #review = this.own(throttle(0, () => this.#showNext()));
  #shown = new Set<string>();
  #last?: Toast;
  #hasShownWhileAway = false;
  #expiry?: NodeJS.Timeout;

  private readonly store: Store;

  constructor(private readonly engine: Pick<WindowEngine, 'store' | 'shouldNotifyFor'>) {
    super();
    const { store } = engine;
    this.store = store;
    let wasFocused = vscode.window.state.focused;
    this.own(store.onRequests(this.#review.schedule));
    this.own({ dispose: () => clearTimeout(this.#expiry) });
    this.own(
      vscode.window.onDidChangeWindowState(({ focused }) => {
        if (focused === wasFocused) return;
        wasFocused = focused;
        // A toast stays for as long as the window is unfocused, so one that is still up counts.
        this.#hasShownWhileAway = !focused && this.#isLastLive;
        this.#expectExpiry();
        this.#review.schedule();
      }),
    );
  }

  get #isLastLive(): boolean {
    return Boolean(this.#last?.isOnScreen && this.store.request(this.#last.requestId));
  }

  #showNext(): void {
    this.#shown = new Set([...this.#shown].filter((id) => this.store.request(id)));
    if (this.#hasShownWhileAway || this.#isLastLive) return;

    const last = this.#last;
    const isLastPending = last && this.#shown.has(last.requestId);
    // Those that the last notification counted get their own once it is both answered and gone.
    const heldBack = last?.isOnScreen || isLastPending ? last.counted : undefined;
    const waiting = this.store.requests.filter(({ sessionId }) =>
      this.engine.shouldNotifyFor(this.store.rootOf(sessionId)?.folder ?? ''),
    );
    const next = waiting.find(({ id }) => !this.#shown.has(id) && !heldBack?.has(id));
    if (next)
      void this.#show(
        next,
        waiting.filter((request) => request !== next),
      );
  }

  async #show(request: Request, rest: Request[]): Promise<void> {
    const toast = { requestId: request.id, counted: new Set(rest.map(({ id }) => id)), isOnScreen: true };
    this.#last = toast;
    this.#shown.add(request.id);
    this.#hasShownWhileAway = !vscode.window.state.focused;
    this.#expectExpiry();

    // The count goes first so that nothing of ours can be mistaken for the end of a command.
    const counter = rest.length > 0 ? t`(${rest.length} more waiting) ` : '';
    const isShownWhole = !summaryOf(this.store, request).shortfall;
    const buttons = buttonsFor(request, isShownWhole).map(({ title, run }) => ({
      title,
      run: () => {
        this.#review.rest(DOUBLE_CLICK_MS);
        return run();
      },
    }));
    await notify('warning', counter + sentenceOf(this.store, request), ...buttons);
    this.#hide(toast);
  }

  #expectExpiry(): void {
    clearTimeout(this.#expiry);
    const toast = this.#last;
    if (toast && vscode.window.state.focused) this.#expiry = setTimeout(() => this.#hide(toast), TOAST_MS);
  }

  #hide(toast: Toast): void {
    toast.isOnScreen = false;
    this.#review.schedule();
  }
}

function buttonsFor({ id, sessionId, kind }: Request, isShownWhole: boolean): Button[] {
  const button = (title: string, command: string) =>
    commandButton(title, `patchbay.${command}`, { requestId: id, sessionId });
  const details = button(t`Details`, 'showRequest');
  if (kind === 'question') return [button(t`Answer`, 'answer'), button(t`Reject`, 'deny'), details];
  return isShownWhole
    ? [button(t`Allow`, 'allow'), button(t`Deny`, 'deny'), details]
    : [details, button(t`Deny`, 'deny')];
}
