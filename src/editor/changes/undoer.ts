import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { ChangeTracker } from '../../changes/change-tracker.ts';
import type { PlannedWrite } from '../../changes/plan.ts';
import type { UndoOptions, UndoResult } from '../../changes/session-edits.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { isApplied } from '../../model/changes.ts';
import { isActive, type Session } from '../../model/session.ts';
import type { Store } from '../../model/store.ts';
import { quoted } from '../requests/wording.ts';
import { type Button, commandButton, notify } from '../ui/notifications.ts';
import { editorUri } from '../workspace/folders.ts';
import { isSamePath, pathOf } from './buffers.ts';
import { openOneOrAll } from './open-diff.ts';
import { SCHEMES } from './schemes.ts';
import type { Snapshots } from './snapshots.ts';
import { caveatsIn, namesOf, openButton, shellRemark } from './wording.ts';

const WORDING = {
  undo: {
    did: (who: string, files: string) => t`Undid changes by ${who} in ${files}.`,
    nothing: t`Nothing was undone.`,
    nothingLeft: (who: string) => t`Nothing was undone: ${who} has no edits left to undo.`,
    others: t`Undo the Other Files`,
    conflict: t`Conflict, now ↔ after undo`,
  },
  redo: {
    did: (who: string, files: string) => t`Redid changes by ${who} in ${files}.`,
    nothing: t`Nothing was redone.`,
    nothingLeft: (who: string) => t`Nothing was redone: ${who} has no edits left to redo.`,
    others: t`Redo the Other Files`,
    conflict: t`Conflict, now ↔ after redo`,
  },
};

/** Undoes and redoes, and says exactly what came of it. */
export class Undoer {
  constructor(
    private readonly store: Store,
    private readonly changes: ChangeTracker,
    private readonly snapshots: Snapshots,
  ) {}

  async undo(session: Session, { turnId, path, skipsConflicts }: UndoOptions): Promise<void> {
    requireRest(session);
    if (!path) await this.changes.catchUp(session, false);
    const result = await this.changes.change(session.id, (edits) =>
      edits.undo({ turnId, path, skipsConflicts }),
    );
    const shell = path ? '' : shellRemark(this.store, session, result.turnId ?? turnId);
    await this.#report('undo', session, result, shell);
  }

  /** Tries each session that edited the file, the latest first, until one has a hunk at the cursor. */
  async undoAtCursor(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (editor?.document.uri.scheme !== 'file')
      throw new UserError(
        t`Put the cursor on an agent’s change, in the file itself or on the right of its diff.`,
      );
    const [here, line] = [pathOf(editor.document), editor.selection.active.line];
    for (const session of this.store.sessions.sort((a, b) => b.updatedAt - a.updatedAt)) {
      const files = this.store.changes.of(session.id)?.files;
      const path = files?.find((file) => isApplied(file) && isSamePath(file.path, here))?.path;
      if (!path) continue;
      const result = await this.changes.change(session.id, (edits) => edits.undo({ path, line }));
      if (result.written.length + result.conflicts.length > 0) return this.#report('undo', session, result);
    }
    void notify('info', t`No agent’s change is at the cursor.`);
  }

  async redo(session: Session, { undoId, turnId, skipsConflicts }: UndoOptions): Promise<void> {
    requireRest(session);
    await this.#report(
      'redo',
      session,
      await this.changes.change(session.id, (edits) => edits.redo({ undoId, turnId, skipsConflicts })),
    );
  }

  async #report(verb: 'undo' | 'redo', session: Session, result: UndoResult, shell = ''): Promise<void> {
    const { written, conflicts, missing, heldBack, caveats, turnId, undoId } = result;
    const [words, who] = [WORDING[verb], quoted(session.title)];
    const unsaved = written.filter(({ isUnsaved }) => isUnsaved);
    const isEmpty = written.length + conflicts.length + missing.length + caveats.length === 0;
    const sentences = [
      written.length > 0 && words.did(who, namesOf(session, written)),
      written.length === 0 && (isEmpty ? words.nothingLeft(who) : words.nothing),
      conflicts.length > 0 && t`Later edits overlap the agent’s in ${namesOf(session, conflicts)}.`,
      missing.length > 0 && t`Missing (moved or deleted): ${namesOf(session, missing)}.`,
      unsaved.length > 0 && t`Save ${namesOf(session, unsaved)} to keep this: it is in your unsaved text.`,
      caveatsIn(session, caveats),
      shell,
    ];
    const target = { sessionId: session.id, turnId, undoId };
    const buttons: Button[] = [];
    if (heldBack > 0) {
      buttons.push(
        commandButton(words.others, `patchbay.${verb}Changes`, { ...target, skipsConflicts: true }),
      );
    }
    if (written.length > 0 && verb === 'undo')
      buttons.push(commandButton(t`Redo`, 'patchbay.redoChanges', target));
    // Without a button, a notification shows its first line only.
    if (buttons.length === 0) buttons.push(openButton(session));
    const severity = conflicts.length + missing.length + caveats.length > 0 ? 'warning' : 'info';
    void notify(severity, sentences.filter(Boolean).join(' '), ...buttons);
    if (conflicts.length > 0 && written.length === 0) await this.#showConflicts(words.conflict, conflicts);
  }

  #showConflicts(title: string, conflicts: readonly PlannedWrite[]): Promise<void> {
    const files = conflicts.map(({ path, before, marked }) => ({
      file: editorUri(path),
      left: this.snapshots.hold(SCHEMES.conflict, path, before),
      right: this.snapshots.hold(SCHEMES.conflict, path, marked),
    }));
    const name = conflicts[0] && conflicts.length === 1 ? `${basename(conflicts[0].path)}: ` : '';
    return openOneOrAll(name + title, files);
  }
}

function requireRest(session: Session): void {
  if (isActive(session.state))
    throw new UserError(t`${quoted(session.title)} is still at work. Stop it first, or wait until it ends.`);
}
