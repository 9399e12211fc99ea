import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { folderName, shortPath } from '../../common/paths.ts';
import { revealHidden } from '../../common/text.ts';
import { type ChangedFile, isApplied, lineCounts, remarkOn, type Scope, tally } from '../../model/changes.ts';
import type { Session } from '../../model/session.ts';
import type { Store } from '../../model/store.ts';
import { type Button, commandButton } from '../ui/notifications.ts';

const ICONS = {
  added: ['diff-added', 'gitDecoration.addedResourceForeground'],
  modified: ['diff-modified', 'gitDecoration.modifiedResourceForeground'],
  deleted: ['diff-removed', 'gitDecoration.deletedResourceForeground'],
  undone: ['discard', 'disabledForeground'],
  unknown: ['warning', 'list.warningForeground'],
} as const;

/** What a session's row shows of its edits: the counts, the words for its menus, and a row for each file. */
export function changesInRow({ summaries }: Store, session: Session) {
  const { files = [], redoTurnId } = summaries.get(session.id) ?? {};
  return {
    caption: files.length > 0 ? ` · ${tally(files)}` : '',
    words: [files.length > 0 && 'review', files.some(isApplied) && 'undo', redoTurnId && 'redo'].filter(
      Boolean,
    ),
    hasRows: files.length > 0,
    rows: () => files.map((file) => fileRow(session, file)),
  };
}

function fileRow({ id: sessionId, folder }: Session, file: ChangedFile): vscode.TreeItem & Scope {
  const scope = { sessionId, path: file.path };
  const [name, path] = [folderName(file.path), shortPath(folder, file.path)];
  const facts = [isApplied(file) && lineCounts([file]), remarkOn(file), path.slice(0, -name.length - 1)];
  const description = revealHidden(facts.filter(Boolean).join(' · '));
  const [icon, color] = ICONS[file.state === 'applied' ? file.kind : file.state];
  return {
    ...scope,
    id: `${sessionId}\0${file.path}`,
    label: revealHidden(name),
    description,
    tooltip: revealHidden([path, file.caveat].filter(Boolean).join('\n')),
    accessibilityInformation: { label: `${revealHidden(name)}, ${description}` },
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
    contextValue: isApplied(file) ? 'changed-file undo' : 'changed-file',
    command: { title: t`Review`, command: 'patchbay.reviewChanges', arguments: [scope] },
  };
}

/** What the notification of a turn's end adds about its edits. */
export function changesInNews(
  store: Store,
  sessionId: string,
  turnId?: string,
): { counts: string; buttons: Button[] } {
  const summary = store.summaries.get(sessionId);
  const files = (turnId ? summary?.turns[turnId] : summary?.files) ?? [];
  if (files.length === 0) return { counts: '', buttons: [] };
  const button = (title: string, command: string) => commandButton(title, command, { sessionId, turnId });
  return {
    counts: ` (${tally(files)})`,
    buttons: [
      button(t`Review Changes`, 'patchbay.reviewChanges'),
      ...(files.some(isApplied) ? [button(t`Undo`, 'patchbay.undoChanges')] : []),
    ],
  };
}
