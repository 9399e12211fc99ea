import type { Store } from '../model/store.ts';
import type { EngineEvent, Snapshot } from '../protocol/events.ts';

/** Makes a client's store equal to a snapshot. The client's own new sessions stay. */
export function applySnapshot(store: Store, snapshot: Snapshot): void {
  const ids = new Set(snapshot.sessions.map(({ id }) => id));
  const summaries = new Map(snapshot.summaries);
  for (const { id, source } of store.sessions) if (source !== 'new' && !ids.has(id)) store.removeSession(id);
  for (const session of snapshot.sessions) store.putSession(session);
  for (const id of ids) store.putSummary(id, summaries.get(id));
  store.setRequests(snapshot.requests);
  store.setFoldersWithOlderSessions(snapshot.foldersWithOlderSessions);
}

/** Events that are not about the store leave it as it is. */
export function applyEvent(store: Store, event: EngineEvent): void {
  if (event.type === 'snapshot') applySnapshot(store, event);
  else if (event.type === 'session' && event.session) store.putSession(event.session);
  else if (event.type === 'session') store.removeSession(event.id);
  else if (event.type === 'requests') store.setRequests(event.requests);
  else if (event.type === 'summary') store.putSummary(event.sessionId, event.summary);
  else if (event.type === 'paging') store.setFoldersWithOlderSessions(event.folders);
}
