import { t } from '../../common/l10n.ts';
import type { Session } from '../../model/session.ts';
import { canContinue } from '../../model/session.ts';
import type { Command, Target } from '../commands.ts';
import { onceOnTarget } from '../ui/double-click.ts';
import { chooseFolder } from '../workspace/folders.ts';
import type { SessionParts } from './actions.ts';
import * as actions from './actions.ts';
import type { SessionNeed } from './choose.ts';
import { ableTo, onceOnSession, onSession, TAKES_MESSAGES } from './choose.ts';
import { newHrackSession } from './new-hrack-session.ts';
import { exportAsMarkdown, searchSession } from './search-and-export.ts';
import type { SessionTree } from './tree.ts';

const always = () => true;

export function sessionCommands(parts: SessionParts, tree: SessionTree) {
  const { engine, panels } = parts;
  type Action = (parts: SessionParts, session: Session, target: Target) => unknown;
  const on = (need: SessionNeed, act: Action) =>
    onSession(engine.store, need, (...args) => act(parts, ...args));
  const onceOn = (need: SessionNeed, act: Action) =>
    onceOnSession(engine.store, need, (...args) => act(parts, ...args));
  /** With a turn view in focus, these mean its session. */
  const onViewed =
    (command: Command): Command =>
    (target) =>
      command({ ...target, sessionId: target.sessionId ?? panels.activeSessionId });
  const newTab = (mode: 'plan' | 'build') =>
    onceOnTarget(mode, ({ folder }) => newHrackSession(parts, mode, folder));

  return {
    newSession: ({ folder }) => actions.newSession(parts, folder),
    newHrackSession: newTab('build'),
    newHrackPlanSession: newTab('plan'),
    loadSessions: () => actions.loadSessions(parts),
    async showOlder(target) {
      const folder = target.folder ?? (await chooseFolder());
      if (folder) await tree.showOlder(folder);
    },
    goToSession: on({ to: t`be opened`, fits: always }, (_, session) => void panels.open(session)),
    send: on(TAKES_MESSAGES, actions.sendMessage),
    search: onViewed(on({ to: t`be searched`, fits: always }, searchSession)),
    export: onViewed(onceOn({ to: t`be exported`, fits: always }, exportAsMarkdown)),
    fork: onViewed(onceOn(ableTo('fork', t`be forked`), actions.fork)),
    compact: onViewed(
      onceOn(ableTo('compact', t`be compacted`), (_, { id }) =>
        engine.call('session.compact', { sessionId: id }),
      ),
    ),
    continue: onceOn({ to: t`be continued`, fits: canContinue }, actions.continueTurn),
    stop: onceOn(ableTo('stop', t`be stopped`), (_, { id }) =>
      engine.call('session.stop', { sessionId: id }),
    ),
    rename: on(ableTo('rename', t`be renamed`), actions.rename),
    close: onceOn(ableTo('close', t`be closed`), actions.remove),
    delete: onceOn(ableTo('delete', t`be deleted`), actions.remove),
    requestMode: on(ableTo('request-mode', t`be asked to change mode`), actions.requestMode),
  } satisfies Record<string, Command>;
}
