import * as vscode from 'vscode';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { folderName } from '../../common/paths.ts';
import { rootSessions } from '../../model/outline.ts';
import { type Ability, type Session, takesMessages } from '../../model/session.ts';
import type { Store } from '../../model/store.ts';
import type { Command, Target } from '../commands.ts';
import { once } from '../ui/double-click.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import { notify } from '../ui/notifications.ts';
import { captionOf, iconOf, titleOf } from './appearance.ts';

export interface SessionNeed {
  /** Completes "No session can … now". */
  readonly to: string;
  fits(session: Session): boolean;
}

export const ableTo = (ability: Ability, to: string): SessionNeed => ({
  to,
  fits: (session) => session.can.includes(ability),
});

export const TAKES_MESSAGES: SessionNeed = { to: t`be sent a message`, fits: takesMessages };

/** The session that a row or button names; from the palette, the one that fits or that the user picks. */
export async function chooseSession(
  store: Store,
  { sessionId, isLost }: Target,
  { to, fits }: SessionNeed,
): Promise<Session | undefined> {
  if (sessionId) {
    const session = store.session(sessionId);
    if (!session) throw new UserError(t`That session is gone.`);
    return fits(session) ? session : void notify('info', t`That session cannot ${to} now.`);
  }
  const fitting = rootSessions(store).filter(fits);
  if (fitting.length === 0) return void notify('info', t`No session can ${to} now.`);
  if (fitting.length === 1 && !isLost) return fitting[0];
  const items = fitting.map((session) => {
    const state = store.stateOf(session);
    const description = escapeUiText(`${captionOf(session, state)} · ${folderName(session.folder)}`);
    return { label: escapeUiText(titleOf(session)), description, iconPath: iconOf(state), session };
  });
  return (await vscode.window.showQuickPick(items, { title: t`Which session?`, matchOnDescription: true }))
    ?.session;
}

type SessionAction = (session: Session, target: Target) => unknown;

export const onSession =
  (store: Store, need: SessionNeed, act: SessionAction): Command =>
  async (target) => {
    const session = await chooseSession(store, target, need);
    if (session) await act(session, target);
  };

/** For what must not happen twice. The repeat is dropped before it could be told that the session has moved on. */
export const onceOnSession =
  (store: Store, need: SessionNeed, act: SessionAction): Command =>
  async (target) => {
    const sessionId = target.sessionId ?? (await chooseSession(store, target, need))?.id;
    if (sessionId)
      await once.run([need.to, sessionId, target.turnId], () =>
        onSession(store, need, act)({ ...target, sessionId }),
      );
  };
