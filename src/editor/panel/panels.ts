import * as vscode from 'vscode';
import { DisposableStore } from '../../common/disposable-store.ts';
import { t } from '../../common/l10n.ts';
import type { Session } from '../../model/session.ts';
import type { PageState } from '../../protocol/page.ts';
import type { PanelParts } from './parts.ts';
import { TurnPanel } from './turn-panel.ts';

const VIEW_TYPE = 'patchbay.turns';

/** The open turn views, at most one per session. */
export class Panels extends DisposableStore {
  readonly #open = new Set<TurnPanel>();

  constructor(private readonly parts: PanelParts) {
    super();
    const deserializeWebviewPanel = async (tab: vscode.WebviewPanel, state?: PageState) => {
      const sessionId =
        parts.engine.store.sessions.find(({ formerId }) => state && formerId === state.sessionId)?.id ??
        state?.sessionId;
      if (!sessionId || this.#find(sessionId)) return void tab.dispose();
      parts.newSessions.revive(sessionId);
      this.#adopt(tab, sessionId);
    };
    this.own(vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, { deserializeWebviewPanel }));
  }

  open(session: Session, { preserveFocus = false } = {}): TurnPanel {
    const existing = this.#find(session.id);
    existing?.tab.reveal();
    return existing ?? this.#adopt(this.#createTab(preserveFocus), session.id);
  }

  close(sessionId: string): void {
    this.#find(sessionId)?.tab.dispose();
  }

  /** The session of the turn view that has the focus. */
  get activeSessionId(): string | undefined {
    return this.#open.values().find(({ tab }) => tab.active)?.sessionId;
  }

  isVisible(sessionId: string): boolean {
    return this.#find(sessionId)?.tab.visible ?? false;
  }

  /** Turn views share a column beside the code, so that the code stays in sight. */
  #createTab(preserveFocus: boolean): vscode.WebviewPanel {
    const besideCode = vscode.window.activeTextEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    const viewColumn = [...this.#open].at(-1)?.tab.viewColumn ?? besideCode;
    return vscode.window.createWebviewPanel(VIEW_TYPE, t`Session`, { viewColumn, preserveFocus });
  }

  #adopt(tab: vscode.WebviewPanel, sessionId: string): TurnPanel {
    const panel = new TurnPanel(tab, sessionId, this.parts);
    this.#open.add(panel);
    tab.onDidDispose(() => {
      this.#open.delete(panel);
      panel.dispose();
      this.parts.newSessions.discard(panel.sessionId);
    });
    return panel;
  }

  #find(sessionId: string): TurnPanel | undefined {
    return this.#open.values().find((panel) => panel.sessionId === sessionId);
  }
}
