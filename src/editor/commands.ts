import * as vscode from 'vscode';
import { t } from '../common/l10n.ts';
import type { Request } from '../model/request.ts';
import { canContinue, canRetry, type Session } from '../model/session.ts';
import { CHANGE_COMMANDS } from './changes/commands.ts';
import { delegate, delegateFiles } from './delegate/delegate.ts';
import { sendSelection } from './delegate/send-selection.ts';
import { showDiagnosis } from './diagnose.ts';
import type { Command, Patchbay } from './patchbay.ts';
import * as requests from './requests/actions.ts';
import { chooseRequest } from './requests/choose.ts';
import { askServerPassword } from './server-password.ts';
import * as sessions from './sessions/actions.ts';
import { ableTo, chooseSession, type SessionNeed, TAKES_MESSAGES } from './sessions/choose.ts';
import { newHrackSession } from './sessions/new-hrack-session.ts';
import { exportAsMarkdown, searchSession } from './sessions/search-and-export.ts';
import type { Target } from './target.ts';
import * as tasks from './tasks/actions.ts';
import { newProfile } from './tasks/new-profile.ts';
import { setWebhook } from './tasks/set-webhook.ts';
import { once } from './ui/double-click.ts';
import { notify } from './ui/notifications.ts';
import { chooseFolder } from './workspace/folders.ts';

const onSession =
  (need: SessionNeed, act: (patchbay: Patchbay, session: Session, target: Target) => unknown): Command =>
  async (patchbay, target) => {
    const session = await chooseSession(patchbay.store, target, need);
    if (session) await act(patchbay, session, target);
  };

/** For what must not happen twice. The repeat is dropped before it could be told that the session has moved on. */
const onceOnSession: typeof onSession = (need, act) => async (patchbay, target) => {
  const sessionId = target.sessionId ?? (await chooseSession(patchbay.store, target, need))?.id;
  if (!sessionId) return;
  await once.run([need.to, sessionId, target.turnId], () =>
    onSession(need, act)(patchbay, { ...target, sessionId }),
  );
};

/** The same for a request that a button names, and for a folder. */
const onceOnTarget =
  (name: string, command: Command): Command =>
  (patchbay, target) =>
    once.run([name, target.requestId, target.folder], () => command(patchbay, target));

/** With a turn view in focus, these mean its session. */
const onViewed =
  (command: Command): Command =>
  (patchbay, target) =>
    command(patchbay, { ...target, sessionId: target.sessionId ?? patchbay.panels.activeSessionId });

const onRequest =
  (fits: (request: Request) => boolean, act: (patchbay: Patchbay, request: Request) => unknown): Command =>
  async (patchbay, target) => {
    const request = await chooseRequest(patchbay.store, target, fits);
    if (request) await act(patchbay, request);
  };

const IN_QUEUE = ableTo('reorder', t`be moved in the queue`);
const always = () => true;
const isPermission = (request: Request) => request.kind === 'permission';
const takesReason = (request: Request) => request.kind === 'permission' && request.takesReason;

/** Every command of the manifest, without its prefix. */
export const COMMANDS: Record<string, Command> = {
  delegate,
  delegateFiles,
  runNext: onSession(IN_QUEUE, tasks.runNext),
  runAfter: onSession(IN_QUEUE, tasks.runAfter),
  retry: onceOnSession({ to: t`be retried`, fits: canRetry }, tasks.retry),
  newProfile,
  setWebhook,

  sendSelection,
  newSession: (patchbay, { folder }) => sessions.newSession(patchbay, folder),
  newHrackSession: onceOnTarget('build', (patchbay, { folder }) =>
    newHrackSession(patchbay, 'build', folder),
  ),
  newHrackPlanSession: onceOnTarget('plan', (patchbay, { folder }) =>
    newHrackSession(patchbay, 'plan', folder),
  ),

  goToSession: onSession(
    { to: t`be opened`, fits: always },
    ({ panels }, session) => void panels.open(session),
  ),
  // A message that is already written goes to the outbox, which gives it back if it cannot be sent.
  send: (patchbay, target) =>
    onSession(target.outgoing ? { ...TAKES_MESSAGES, fits: always } : TAKES_MESSAGES, sessions.sendMessage)(
      patchbay,
      target,
    ),
  search: onViewed(onSession({ to: t`be searched`, fits: always }, searchSession)),
  export: onViewed(onceOnSession({ to: t`be exported`, fits: always }, exportAsMarkdown)),
  fork: onViewed(onceOnSession(ableTo('fork', t`be forked`), sessions.fork)),
  compact: onViewed(onceOnSession(ableTo('compact', t`be compacted`), sessions.compact)),
  continue: onceOnSession({ to: t`be continued`, fits: canContinue }, sessions.continueTurn),
  stop: onceOnSession(ableTo('stop', t`be stopped`), sessions.stop),
  rename: onSession(ableTo('rename', t`be renamed`), sessions.rename),
  close: onceOnSession(ableTo('close', t`be closed`), sessions.remove),
  delete: onceOnSession(ableTo('delete', t`be deleted`), sessions.remove),
  requestMode: onSession(ableTo('request-mode', t`be asked to change mode`), sessions.requestMode),

  nextRequest(patchbay) {
    const [oldest] = patchbay.store.requests;
    return oldest
      ? requests.answer(patchbay, oldest)
      : void notify('info', t`No request is waiting for you.`);
  },
  // From the palette the user has not seen what is asked, so it is shown before anything is allowed.
  allow: onceOnTarget('allow', (patchbay, target) =>
    onRequest(isPermission, target.requestId ? requests.allow : requests.answer)(patchbay, target),
  ),
  deny: onceOnTarget('deny', onRequest(always, requests.deny)),
  denyWithReason: onRequest(takesReason, requests.denyWithReason),
  answer: onRequest((request) => request.kind === 'question', requests.answer),
  showRequest: onRequest(always, requests.showRequest),

  ...CHANGE_COMMANDS,

  loadSessions: sessions.loadSessions,
  async showOlder({ tree }, target) {
    const folder = target.folder ?? (await chooseFolder());
    if (folder) await tree.showOlder(folder);
  },
  refresh: ({ sources }) =>
    vscode.window.withProgress({ location: { viewId: 'patchbay.sessions' } }, () => sources.reconnect()),
  async setServerPassword({ context, sources }) {
    if (await askServerPassword(context.secrets)) await sources.reconnect();
  },
  diagnose: showDiagnosis,
  showLog: ({ log }) => log.show(),
};
