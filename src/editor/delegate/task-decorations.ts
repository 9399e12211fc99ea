import * as vscode from 'vscode';
import { DisposableStore } from '../../common/disposable-store.ts';
import { messageOf } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Log } from '../../common/log.ts';
import { excerpt } from '../../common/text.ts';
import { throttle } from '../../common/throttle.ts';
import { isActive, type Session, STATE_LABELS } from '../../model/session.ts';
import type { Store } from '../../model/store.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import { CODE_SCHEMES } from '../workspace/last-editor.ts';
import { AnchorFiles } from './anchor-files.ts';
import { Anchors } from './anchors.ts';
import { lastLineOf } from './selection.ts';

/** An editor that loses focus drops the refresh of its lenses that it was about to make, so each is repeated. */
const REPEAT_MS = 1000;

/** Marks the lines of each queued or running task in the editor, with Open and Stop above them. */
export class TaskDecorations extends DisposableStore implements vscode.CodeLensProvider {
  readonly #changed = this.own(new vscode.EventEmitter<void>());
  readonly onDidChangeCodeLenses = this.#changed.event;
  readonly #look = this.own(
    vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      backgroundColor: new vscode.ThemeColor('editor.rangeHighlightBackground'),
      borderColor: new vscode.ThemeColor('progressBar.background'),
      borderStyle: 'solid',
      borderWidth: '0 0 0 2px',
      overviewRulerColor: new vscode.ThemeColor('progressBar.background'),
    }),
  );
  readonly #repeat = this.own(throttle(0, () => this.#changed.fire()));
  readonly anchors: Anchors;
  #wasMarking = false;

  constructor(
    private readonly store: Store,
    storage: string,
    log: Log,
  ) {
    super();
    const anchors = this.own(new Anchors(new AnchorFiles(storage, log)));
    this.anchors = anchors;
    anchors.restore().catch((error) => log.warn(`Could not read the tasks’ selections: ${messageOf(error)}`));
    const redraw = this.own(throttle(100, () => this.#redraw()));
    const causes = [store.onSession, store.onRequests, anchors.onMove];
    for (const subscribe of causes) this.own(subscribe(redraw.schedule));
    this.own(vscode.window.onDidChangeVisibleTextEditors(redraw.schedule));
    this.own(
      vscode.languages.registerCodeLensProvider(
        CODE_SCHEMES.map((scheme) => ({ scheme })),
        this,
      ),
    );
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    return this.#marksIn(document).flatMap(({ session, ranges: [range] }) => {
      if (!range) return [];
      const state = STATE_LABELS[this.store.stateOf(session)];
      const lens = (title: string, command: string) =>
        new vscode.CodeLens(range, { title, command, arguments: [{ sessionId: session.id }] });
      return [
        lens(`${state}: ${escapeUiText(excerpt(session.title, 40))}`, ''),
        lens(t`Open`, 'patchbay.goToSession'),
        lens(t`Stop`, 'patchbay.stop'),
      ];
    });
  }

  #redraw(): void {
    const editors = vscode.window.visibleTextEditors.map((editor) => ({
      editor,
      ranges: this.#marksIn(editor.document).flatMap(({ ranges }) => ranges),
    }));
    const isMarking = editors.some(({ ranges }) => ranges.length > 0);
    if (!isMarking && !this.#wasMarking) return;
    this.#wasMarking = isMarking;
    const linesOf = (range: vscode.Range) => new vscode.Range(range.start.line, 0, lastLineOf(range), 0);
    for (const { editor, ranges } of editors) editor.setDecorations(this.#look, ranges.map(linesOf));
    this.#changed.fire();
    this.#repeat.rest(REPEAT_MS);
    this.#repeat.schedule();
  }

  #marksIn(document: vscode.TextDocument): { session: Session; ranges: vscode.Range[] }[] {
    return [...this.anchors.in(document)].flatMap(([taskId, ranges]) => {
      const session = this.store.session(taskId);
      if (!session || !isActive(session.state)) return [];
      return { session, ranges: ranges.filter((range) => range !== undefined) };
    });
  }
}
