import type { ChangeTracker } from '../../changes/change-tracker.ts';
import type { UndoResult } from '../../changes/session-edits.ts';
import { callsOf } from '../../changes/tool-calls.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { quoted } from '../../common/text.ts';
import type { UndoReport } from '../../model/changes.ts';
import type { Session } from '../../model/session.ts';
import { isActive } from '../../model/session.ts';
import type { SourceStore } from '../../model/source-store.ts';
import type { HandlersOf } from '../client.ts';
import type { SessionService } from './session-service.ts';

interface ChangeParts {
  readonly store: SourceStore;
  readonly sessions: SessionService;
  readonly changes: ChangeTracker;
}

/** Review, undo and redo of a row's edits. */
export function changeHandlers({ store, sessions, changes }: ChangeParts): HandlersOf<'changes'> {
  /** A task that never had a session has an empty journal under its own id. */
  const sessionOf = async (rowId: string) => (await sessions.sessionOf(rowId)) ?? sessions.row(rowId);

  async function atRest(rowId: string): Promise<Session> {
    const { state, title } = await sessions.row(rowId);
    if (isActive(state))
      throw new UserError(t`${quoted(title)} is still at work. Stop it first, or wait until it ends.`);
    return sessionOf(rowId);
  }

  const commandsIn = (session: Session, turnId?: string) =>
    callsOf(store, session).filter(
      (each) => each.call.action === 'command' && each.turnId === (turnId ?? each.turnId),
    ).length;

  return {
    'changes.whenCurrent': () => changes.whenCurrent(),

    async 'changes.list'({ sessionId, ...scope }) {
      const session = await sessionOf(sessionId);
      if (!scope.path) await changes.catchUp(session, scope.turnId === undefined);
      const comparisons = await changes.read(session.id, (diffs) => diffs.list(scope));
      return { comparisons, commandCount: commandsIn(session, scope.turnId) };
    },

    async 'changes.side'({ sessionId, side, isLive, ...scope }) {
      // A diff that the editor restores can ask before any source lists its session.
      const { id } = await sessionOf(sessionId).catch(() => ({ id: sessionId }));
      return (await changes.read(id, (diffs) => diffs.side(scope, side, isLive))) ?? undefined;
    },

    async 'changes.undo'({ sessionId, ...options }) {
      const session = await (options.line === undefined ? atRest(sessionId) : sessionOf(sessionId));
      if (!options.path) await changes.catchUp(session, false);
      const result = await changes.change(session.id, (edits) => edits.undo(options));
      return reportOf(result, options.path ? 0 : commandsIn(session, result.turnId ?? options.turnId));
    },

    async 'changes.redo'({ sessionId, ...options }) {
      const { id } = await atRest(sessionId);
      return reportOf(await changes.change(id, (edits) => edits.redo(options)), 0);
    },
  };
}

/** Leaves out the contents that no client shows. */
const reportOf = (
  { written, conflicts, missing, ...rest }: UndoResult,
  commandCount: number,
): UndoReport => ({
  ...rest,
  commandCount,
  written: written.map(({ path, isUnsaved }) => ({ path, isUnsaved })),
  conflicts: conflicts.map(({ path, before, marked }) => ({ path, before, marked })),
  missing: missing.map(({ path }) => ({ path })),
});
