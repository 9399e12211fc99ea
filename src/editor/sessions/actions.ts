import * as vscode from 'vscode';
import { messageOf } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Log } from '../../common/log.ts';
import { quoted, revealHidden } from '../../common/text.ts';
import { isActive, type Session } from '../../model/session.ts';
import type { Target } from '../commands.ts';
import type { WindowEngine } from '../engine/window-engine.ts';
import type { Panels } from '../panel/panels.ts';
import { commandButton, notify } from '../ui/notifications.ts';
import { chooseFolder, requireTrust, windowFolders } from '../workspace/folders.ts';
import type { Messenger } from './messenger.ts';
import type { NewSessions } from './new-sessions.ts';

const named = (session: Session) => revealHidden(quoted(session.title));

export interface SessionParts {
  readonly context: vscode.ExtensionContext;
  readonly log: Log;
  readonly engine: WindowEngine;
  readonly panels: Panels;
  readonly newSessions: NewSessions;
  readonly messenger: Messenger;
}

export async function newSession(
  { engine, newSessions, panels, log }: SessionParts,
  inFolder?: string,
): Promise<void> {
  requireTrust();
  const folder = inFolder ?? (await chooseFolder());
  if (!folder) return;
  panels.open(newSessions.create(folder));
  // The server gets ready while the user types. Any failure comes up again when they send.
  engine
    .call('folder.prepare', { folder })
    .catch((error) => log.info(`Not ready ahead of a message: ${messageOf(error)}`));
}

/** The one thing besides sending that starts a server: the user asked to see what it has. */
export async function loadSessions({ engine }: SessionParts): Promise<void> {
  if (windowFolders().length === 0) await chooseFolder();
  requireTrust();
  await vscode.window.withProgress({ location: { viewId: 'patchbay.sessions' } }, () =>
    Promise.all(windowFolders().map((folder) => engine.call('folder.prepare', { folder }))),
  );
  if (engine.store.sessions.length > 0) return;
  void notify(
    'info',
    t`OpenCode has no sessions here yet.`,
    commandButton(t`New Session`, 'patchbay.newSession'),
  );
}

export const askForMessage = (title: string): Thenable<string | undefined> =>
  vscode.window.showInputBox({ title: revealHidden(title), placeHolder: t`Message`, ignoreFocusOut: true });

export async function sendMessage({ messenger }: SessionParts, session: Session): Promise<void> {
  const message = (await askForMessage(t`Send to ${quoted(session.title)}`))?.trim();
  if (message) await messenger.send(session, message);
}

export const continueTurn = ({ messenger }: SessionParts, session: Session): Promise<void> =>
  messenger.send(session, t`You were interrupted. Check what was already done, then continue.`);

export async function fork(
  { engine, panels }: SessionParts,
  { id }: Session,
  { turnId }: Target,
): Promise<void> {
  const forked = engine.store.session(await engine.call('session.fork', { sessionId: id, turnId }));
  if (forked) panels.open(forked);
}

export async function rename({ engine }: SessionParts, session: Session): Promise<void> {
  const title = await vscode.window.showInputBox({
    title: t`Rename Session`,
    value: session.title,
    validateInput: (value) => (value.trim() ? undefined : t`A session needs a name.`),
  });
  if (title) await engine.call('session.rename', { sessionId: session.id, title: title.trim() });
}

export async function remove({ engine, panels }: SessionParts, session: Session): Promise<void> {
  const [verb, question, consequence] = session.can.includes('delete')
    ? [
        t`Delete`,
        t`Delete ${named(session)}?`,
        t`Its conversation is deleted for good. Files that it changed stay as they are.`,
      ]
    : [t`Close`, t`Close ${named(session)}?`, t`Its agent ends. Files that it changed stay as they are.`];
  const detail = isActive(session.state) ? t`It is still at work. ${consequence}` : consequence;
  if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, verb))) return;
  await engine.call('session.remove', { sessionId: session.id });
  panels.close(session.id);
}

export async function requestMode({ engine }: SessionParts, session: Session): Promise<void> {
  const choice = await vscode.window.showQuickPick(
    [{ label: t`Plan`, mode: 'plan' } as const, { label: t`Build`, mode: 'build' } as const],
    { title: t`Request a Mode for ${named(session)}` },
  );
  if (!choice) return;
  await engine.call('session.requestMode', { sessionId: session.id, mode: choice.mode });
  void notify(
    'warning',
    t`${choice.label} mode was requested, but the tab may go on in its old mode. Check in HRack before you rely on it.`,
    ...(choice.mode === 'plan'
      ? [commandButton(t`New Tab in Plan Mode`, 'patchbay.newHrackPlanSession')]
      : []),
  );
}
