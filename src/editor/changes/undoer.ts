import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { isSamePath } from '../../common/paths.ts';
import type { UndoReport } from '../../model/changes.ts';
import { isApplied } from '../../model/changes.ts';
import type { Session } from '../../model/session.ts';
import { describeUndo, hasShortfall } from '../../model/undo-text.ts';
import type { ParamsOf } from '../../protocol/engine.ts';
import type { Button } from '../ui/notifications.ts';
import { commandButton, notify, openButton } from '../ui/notifications.ts';
import { pathOf } from '../workspace/documents.ts';
import { editorUri } from '../workspace/folders.ts';
import { openOneOrAll } from './open-diff.ts';
import { SCHEMES } from './schemes.ts';
import type { Snapshots } from './snapshots.ts';

const WORDING = {
  undo: { others: t`Undo the Other Files`, conflict: t`Conflict, now ↔ after undo` },
  redo: { others: t`Redo the Other Files`, conflict: t`Conflict, now ↔ after redo` },
};

/** Undoes and redoes, and says exactly what came of it. */
export class Undoer {
  constructor(
    private readonly engine: EngineClient,
    private readonly snapshots: Snapshots,
  ) {}

  async undo(session: Session, options: Omit<ParamsOf<'changes.undo'>, 'sessionId'>): Promise<void> {
    await this.#report(
      'undo',
      session,
      await this.engine.call('changes.undo', { ...options, sessionId: session.id }),
    );
  }

  async redo(session: Session, options: Omit<ParamsOf<'changes.redo'>, 'sessionId'>): Promise<void> {
    await this.#report(
      'redo',
      session,
      await this.engine.call('changes.redo', { ...options, sessionId: session.id }),
    );
  }

  /** Tries each session that edited the file, the latest first, until one has a hunk at the cursor. */
  async undoAtCursor(): Promise<void> {
    const { store } = this.engine;
    const editor = vscode.window.activeTextEditor;
    if (editor?.document.uri.scheme !== 'file')
      throw new UserError(
        t`Put the cursor on an agent’s change, in the file itself or on the right of its diff.`,
      );
    const [here, line] = [pathOf(editor.document), editor.selection.active.line];
    for (const session of store.sessions.sort((a, b) => b.updatedAt - a.updatedAt)) {
      const files = store.summaries.get(session.id)?.files;
      const path = files?.find((file) => isApplied(file) && isSamePath(file.path, here))?.path;
      if (!path) continue;
      const report = await this.engine.call('changes.undo', { sessionId: session.id, path, line });
      if (report.written.length + report.conflicts.length > 0) return this.#report('undo', session, report);
    }
    void notify('info', t`No agent’s change is at the cursor.`);
  }

  async #report(verb: 'undo' | 'redo', session: Session, report: UndoReport): Promise<void> {
    const { written, conflicts, heldBack, turnId, undoId } = report;
    const words = WORDING[verb];
    const target = { sessionId: session.id, turnId, undoId };
    const buttons: Button[] = [];
    if (heldBack > 0)
      buttons.push(
        commandButton(words.others, `patchbay.${verb}Changes`, { ...target, skipsConflicts: true }),
      );
    if (written.length > 0 && verb === 'undo')
      buttons.push(commandButton(t`Redo`, 'patchbay.redoChanges', target));
    // Without a button, a notification shows its first line only.
    if (buttons.length === 0) buttons.push(openButton(session.id));
    void notify(hasShortfall(report) ? 'warning' : 'info', describeUndo(verb, session, report), ...buttons);
    if (conflicts.length > 0 && written.length === 0) await this.#showConflicts(words.conflict, conflicts);
  }

  #showConflicts(title: string, conflicts: UndoReport['conflicts']): Promise<void> {
    const files = conflicts.map(({ path, before, marked }) => ({
      file: editorUri(path),
      left: this.snapshots.hold(SCHEMES.conflict, path, before),
      right: this.snapshots.hold(SCHEMES.conflict, path, marked),
    }));
    const name = conflicts[0] && conflicts.length === 1 ? `${basename(conflicts[0].path)}: ` : '';
    return openOneOrAll(name + title, files);
  }
}
