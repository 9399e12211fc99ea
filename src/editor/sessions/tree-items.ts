import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { folderKey, folderName } from '../../common/paths.ts';
import { capitalize, revealHidden } from '../../common/text.ts';
import type { FolderGroup } from '../../model/outline.ts';
import type { Request } from '../../model/request.ts';
import { sentenceOf, summaryOf } from '../../model/request-summary.ts';
import { canContinue, canRetry, type Session } from '../../model/session.ts';
import type { Store } from '../../model/store.ts';
import { changesInRow } from '../changes/tree-items.ts';
import type { Target } from '../commands.ts';
import { captionOf, iconOf, titleOf } from './appearance.ts';

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** `contextValue` lists what a row can do; the manifest's menus match on those words. */
export interface Row extends vscode.TreeItem, Target {
  children?(): Row[];
}

/**
 * The editor remembers by id whether a row is open. A row that wants attention gets another id, which
 * opens it even if the user had closed it.
 */
const rowId = (id: string, wantsAttention: boolean) => (wantsAttention ? `${id}\0open` : id);

const onClick = (command: string, target: Target) => ({ title: t`Open`, command, arguments: [target] });

export function folderRow(store: Store, group: FolderGroup, children: () => Row[]): Row {
  const { folder, isInWindow, sessions } = group;
  const needsYou = sessions.slice(0, 1).some((mostUrgent) => store.stateOf(mostUrgent) === 'needs-you');
  return {
    id: rowId(folderKey(folder), needsYou),
    folder,
    label: revealHidden(folderName(folder)),
    description: !isInWindow && revealHidden(folder),
    tooltip: revealHidden(folder),
    iconPath: new vscode.ThemeIcon(isInWindow ? 'root-folder' : 'folder'),
    contextValue: isInWindow ? 'folder' : undefined,
    collapsibleState: Expanded,
    children,
  };
}

export function sessionRow(store: Store, session: Session, subagentsOf: (id: string) => Session[]): Row {
  const state = store.stateOf(session);
  const requests = store.rootOf(session.id) === session ? store.requestsUnder(session.id) : [];
  const subagents = subagentsOf(session.id);
  const changes = changesInRow(store, session);
  const [label, caption] = [titleOf(session), captionOf(session, state) + changes.caption];
  return {
    id: rowId(session.id, requests.length > 0),
    sessionId: session.id,
    label,
    description: caption,
    tooltip: [label, caption, revealHidden(session.detail ?? '')].join('\n').trim(),
    accessibilityInformation: { label: `${label}, ${caption}` },
    iconPath: iconOf(state),
    contextValue: [
      'session',
      ...session.can,
      ...changes.words,
      ...(canContinue(session) ? ['continue'] : []),
      ...(canRetry(session) ? ['retry'] : []),
    ].join(' '),
    command: onClick('patchbay.goToSession', { sessionId: session.id }),
    collapsibleState:
      requests.length > 0 ? Expanded : subagents.length > 0 || changes.hasRows ? Collapsed : None,
    children: () => [
      ...requests.map((request) => requestRow(store, request)),
      ...subagents.map((subagent) => sessionRow(store, subagent, subagentsOf)),
      ...changes.rows(),
    ],
  };
}

function requestRow(store: Store, request: Request): Row {
  const { text, act = text, shortfall } = summaryOf(store, request);
  const sentence = revealHidden(sentenceOf(store, request));
  const actions =
    request.kind === 'question' ? ['answer'] : [!shortfall && 'allow', request.takesReason && 'reason'];
  return {
    id: request.id,
    requestId: request.id,
    label: revealHidden(capitalize(act)),
    tooltip: sentence,
    accessibilityInformation: { label: sentence },
    iconPath: new vscode.ThemeIcon(request.kind === 'question' ? 'question' : 'shield'),
    contextValue: ['pending', ...actions].filter(Boolean).join(' '),
    command: onClick('patchbay.showRequest', { requestId: request.id }),
  };
}

export const olderRow = (folder: string): Row => ({
  id: `${folderKey(folder)}\0older`,
  label: t`Show older sessions`,
  iconPath: new vscode.ThemeIcon('ellipsis'),
  command: onClick('patchbay.showOlder', { folder }),
});
