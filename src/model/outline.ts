import { folderKey, isInside } from '../common/paths.ts';
import { isActive, type Session } from './session.ts';
import type { Store } from './store.ts';

export interface FolderGroup {
  readonly folder: string;
  readonly isInWindow: boolean;
  /** Root sessions, most urgent first. */
  readonly sessions: readonly Session[];
}

/** Whoever needs you, then whoever is busy, then the most recent. */
export function byUrgency(store: Store): (a: Session, b: Session) => number {
  const asking = new Set(store.requests.flatMap(({ sessionId }) => store.lineage(sessionId)));
  const rank = (session: Session) =>
    asking.has(session) || session.state === 'needs-you' ? 0 : isActive(session.state) ? 1 : 2;
  // Busy sessions are updated all the time. Ordering them by that would move rows under the pointer.
  return (a, b) => rank(a) - rank(b) || (rank(a) < 2 ? a.id.localeCompare(b.id) : b.updatedAt - a.updatedAt);
}

/** A subagent whose parent is unknown counts as a root, so that it is never out of sight. */
export const rootSessions = (store: Store): Session[] =>
  store.sessions.filter(({ parentId }) => !parentId || !store.session(parentId)).sort(byUrgency(store));

/** This window's folders in their own order, then the others by their most urgent session. */
export function outline(store: Store, windowFolders: readonly string[]): FolderGroup[] {
  const position = (folder: string) => {
    const index = windowFolders.findIndex((root) => isInside(root, folder));
    return index < 0 ? windowFolders.length : index;
  };
  return [...Map.groupBy(rootSessions(store), (session) => folderKey(session.folder)).values()]
    .map((sessions) => {
      const folder = sessions[0]?.folder ?? '';
      return { folder, isInWindow: position(folder) < windowFolders.length, sessions };
    })
    .sort((a, b) => position(a.folder) - position(b.folder));
}
