import * as vscode from 'vscode';
import type { UndoOptions } from '../../changes/session-edits.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { type ChangeSummary, isApplied, type Scope } from '../../model/changes.ts';
import type { Session } from '../../model/session.ts';
import type { Command, Patchbay } from '../patchbay.ts';
import { showCard } from '../requests/actions.ts';
import { chooseSession } from '../sessions/choose.ts';
import { once } from '../ui/double-click.ts';
import type { Reviewer } from './reviewer.ts';

type ChangeTarget = Partial<Scope> & UndoOptions;

/** From the palette, sessions known to fit come alone. Others may have edits that nobody has counted yet. */
const onChanges =
  (
    to: string,
    isLikely: (summary: ChangeSummary) => boolean,
    act: (reviewer: Reviewer, session: Session, target: ChangeTarget) => Promise<void>,
  ): Command<ChangeTarget> =>
  async ({ store, review }, target) => {
    await store.changes.upToDate;
    const likely = new Set(store.changes.all.flatMap(([id, summary]) => (isLikely(summary) ? id : [])));
    const fits = ({ id }: Session) => Boolean(target.sessionId) || likely.size === 0 || likely.has(id);
    const chosen = await chooseSession(store, target, { to, fits });
    const root = chosen && store.rootOf(chosen.id);
    if (!root) return;
    // The second click of a double click would undo the turn before, too.
    const { turnId, path, undoId, skipsConflicts } = target;
    await once.run([to, root.id, turnId, path, undoId, skipsConflicts], async () =>
      act(await review.reviewer(), root, target),
    );
  };

async function proposalIn({ review }: Patchbay, target: ChangeTarget): Promise<string> {
  const requestId = (await review.reviewer()).proposals.requestIdAt(target);
  if (requestId) return requestId;
  throw new UserError(t`No proposed edit is in front of you.`);
}

const answerProposal =
  (answer: 'allow' | 'deny'): Command<ChangeTarget> =>
  async (patchbay, target) =>
    vscode.commands.executeCommand(`patchbay.${answer}`, { requestId: await proposalIn(patchbay, target) });

export const CHANGE_COMMANDS: Record<string, Command<ChangeTarget>> = {
  reviewChanges: onChanges(
    t`be reviewed`,
    ({ files }) => files.length > 0,
    ({ diffs }, session, target) => diffs.show(session, target),
  ),
  undoChanges: onChanges(
    t`be undone`,
    ({ turns }) => Object.values(turns).some((files) => files.some(isApplied)),
    ({ undoer }, session, target) => undoer.undo(session, target),
  ),
  redoChanges: onChanges(
    t`be redone`,
    ({ redoTurnId }) => redoTurnId !== undefined,
    ({ undoer }, session, target) => undoer.redo(session, target),
  ),
  undoChangeAtCursor: async ({ review }) => (await review.reviewer()).undoer.undoAtCursor(),
  mergeUnsaved: ({ review }, { path }) =>
    once.run(['merge', path], async () => (await review.reviewer()).unsaved.merge(path)),
  allowProposal: answerProposal('allow'),
  denyProposal: answerProposal('deny'),
  async showProposalCard(patchbay, target) {
    const request = patchbay.store.request(await proposalIn(patchbay, target));
    if (request) showCard(patchbay, request);
  },
};
