import type { EngineClient } from '../../client/engine-client.ts';
import { t } from '../../common/l10n.ts';
import type { ChangeSummary, Scope } from '../../model/changes.ts';
import { isApplied } from '../../model/changes.ts';
import type { Session } from '../../model/session.ts';
import type { Command } from '../commands.ts';
import { chooseSession } from '../sessions/choose.ts';
import { once } from '../ui/double-click.ts';
import type { Reviewer } from './reviewer.ts';

export type ChangeTarget = Partial<Scope> & { readonly undoId?: string; readonly skipsConflicts?: boolean };

export function changeCommands(engine: EngineClient, { diffs, undoer, unsaved }: Reviewer) {
  const { store } = engine;
  /** From the palette, sessions known to fit come alone. Others may have edits that nobody has counted yet. */
  const onChanges =
    (
      to: string,
      isLikely: (summary: ChangeSummary) => boolean,
      act: (session: Session, target: ChangeTarget) => Promise<void>,
    ): Command<ChangeTarget> =>
    async (target) => {
      if (!target.sessionId) await engine.tell('changes.whenCurrent', {});
      const likely = new Set(
        store.summaries.entries().flatMap(([id, summary]) => (isLikely(summary) ? [id] : [])),
      );
      const fits = ({ id, source }: Session) =>
        source !== 'new' && (Boolean(target.sessionId) || likely.size === 0 || likely.has(id));
      const chosen = await chooseSession(store, target, { to, fits });
      const root = chosen && store.rootOf(chosen.id);
      if (!root) return;
      // The second click of a double click would undo the turn before, too.
      const { turnId, path, undoId, skipsConflicts } = target;
      await once.run([to, root.id, turnId, path, undoId, skipsConflicts], () =>
        act(root, { turnId, path, undoId, skipsConflicts }),
      );
    };

  return {
    reviewChanges: onChanges(
      t`be reviewed`,
      ({ files }) => files.length > 0,
      (session, target) => diffs.show(session, target),
    ),
    undoChanges: onChanges(
      t`be undone`,
      ({ turns }) => Object.values(turns).some((files) => files.some(isApplied)),
      (session, target) => undoer.undo(session, target),
    ),
    redoChanges: onChanges(
      t`be redone`,
      ({ redoTurnId }) => redoTurnId !== undefined,
      (session, target) => undoer.redo(session, target),
    ),
    undoChangeAtCursor: () => undoer.undoAtCursor(),
    mergeUnsaved: ({ path }) => once.run(['merge', path], () => unsaved.merge(path)),
  } satisfies Record<string, Command<ChangeTarget>>;
}
