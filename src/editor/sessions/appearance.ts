import * as vscode from 'vscode';
import { excerpt, revealHidden } from '../../common/text.ts';
import { badgeOf, type Session, type SessionState, STATE_LABELS } from '../../model/session.ts';

const ICONS: Record<SessionState, readonly [icon: string, color?: string]> = {
  queued: ['history'],
  working: ['loading~spin', 'progressBar.background'],
  'needs-you': ['bell-dot', 'list.warningForeground'],
  idle: ['circle-large-outline'],
  done: ['pass', 'testing.iconPassed'],
  failed: ['error', 'list.errorForeground'],
  stopped: ['stop-circle'],
  interrupted: ['debug-disconnect', 'list.warningForeground'],
  incomplete: ['warning', 'list.warningForeground'],
};

export function iconOf(state: SessionState): vscode.ThemeIcon {
  const [icon, color] = ICONS[state];
  return new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined);
}

export const titleOf = (session: Session): string => revealHidden(excerpt(session.title, 120));

export const captionOf = (session: Session, state: SessionState): string =>
  [STATE_LABELS[state], badgeOf(session)].filter(Boolean).join(' · ');
