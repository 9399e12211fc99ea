import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { revealHidden } from '../../common/text.ts';
import type { OutgoingMessage } from '../../compose/outbox.ts';
import { isActive, type Session } from '../../model/session.ts';
import type { Patchbay } from '../patchbay.ts';
import { quoted } from '../requests/wording.ts';
import type { Target } from '../target.ts';
import { commandButton, notify, showError } from '../ui/notifications.ts';
import { chooseFolder, requireTrust, windowFolders } from '../workspace/folders.ts';

const named = (session: Session) => revealHidden(quoted(session.title));

export async function newSession({ sources, panels }: Patchbay, inFolder?: string): Promise<void> {
  requireTrust();
  const folder = inFolder ?? (await chooseFolder());
  if (!folder) return;
  panels.open(sources.blank.create(folder));
  sources.prewarm(folder);
}

/** The one thing besides sending that starts a server: the user asked to see what it has. */
export async function loadSessions({ sources, store }: Patchbay): Promise<void> {
  if (windowFolders().length === 0) await chooseFolder();
  const opencode = await sources.opencode();
  await vscode.window.withProgress({ location: { viewId: 'patchbay.sessions' } }, () =>
    Promise.all(windowFolders().map((folder) => opencode.prepare(folder))),
  );
  if (store.sessions.length > 0) return;
  void notify(
    'info',
    t`OpenCode has no sessions here yet.`,
    commandButton(t`New Session`, 'patchbay.newSession'),
  );
}

export async function send(
  patchbay: Patchbay,
  session: Session,
  message: string | OutgoingMessage,
): Promise<void> {
  const { outbox, completions, panels, log } = patchbay;
  try {
    await outbox.send(session.id, message, (sessionId) => completions.expect(sessionId));
  } catch (error) {
    const edit = { title: t`Edit Message`, run: () => panels.open(session) };
    showError(log, error, ...(panels.isVisible(session.id) ? [] : [edit]));
  }
}

export const askForMessage = (title: string): Thenable<string | undefined> =>
  vscode.window.showInputBox({
    title: revealHidden(title),
    placeHolder: t`Message`,
    ignoreFocusOut: true,
  });

export async function sendMessage(patchbay: Patchbay, session: Session, { outgoing }: Target): Promise<void> {
  const message = outgoing ?? (await askForMessage(t`Send to ${quoted(session.title)}`))?.trim();
  if (message) await send(patchbay, session, message);
}

export const continueTurn = (patchbay: Patchbay, session: Session): Promise<void> =>
  send(patchbay, session, t`You were interrupted. Check what was already done, then continue.`);

export async function stop({ sources }: Patchbay, session: Session): Promise<void> {
  await (await sources.of(session)).stop?.(session);
}

export async function fork(
  { sources, panels }: Patchbay,
  session: Session,
  { turnId }: Target,
): Promise<void> {
  const forked = await (await sources.of(session)).fork?.(session, turnId);
  if (forked) panels.open(forked);
}

export async function compact({ sources }: Patchbay, session: Session): Promise<void> {
  await (await sources.of(session)).compact?.(session);
}

export async function rename({ sources }: Patchbay, session: Session): Promise<void> {
  const title = await vscode.window.showInputBox({
    title: t`Rename Session`,
    value: session.title,
    validateInput: (value) => (value.trim() ? undefined : t`A session needs a name.`),
  });
  if (title) await (await sources.of(session)).rename(session, title.trim());
}

export async function remove({ sources, panels }: Patchbay, session: Session): Promise<void> {
  const [verb, question, consequence] = session.can.includes('delete')
    ? [
        t`Delete`,
        t`Delete ${named(session)}?`,
        t`Its conversation is deleted for good. Files that it changed stay as they are.`,
      ]
    : [t`Close`, t`Close ${named(session)}?`, t`Its agent ends. Files that it changed stay as they are.`];
  const detail = isActive(session.state) ? t`It is still at work. ${consequence}` : consequence;
  if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, verb))) return;
  await (await sources.of(session)).remove(session);
  panels.close(session.id);
}

export async function requestMode({ sources }: Patchbay, session: Session): Promise<void> {
  const choice = await vscode.window.showQuickPick(
    [{ label: t`Plan`, mode: 'plan' } as const, { label: t`Build`, mode: 'build' } as const],
    { title: t`Request a Mode for ${named(session)}` },
  );
  if (!choice) return;
  await (await sources.of(session)).requestMode?.(session, choice.mode);
  void notify(
    'warning',
    t`${choice.label} mode was requested, but the tab may go on in its old mode. Check in HRack before you rely on it.`,
    ...(choice.mode === 'plan'
      ? [commandButton(t`New Tab in Plan Mode`, 'patchbay.newHrackPlanSession')]
      : []),
  );
}
