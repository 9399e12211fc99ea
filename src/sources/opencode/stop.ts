import { setTimeout as sleep } from 'node:timers/promises';
import { isActive } from '../../model/session.ts';
import { STOPPED } from './endings.ts';
import type { ServerView } from './sync/reader.ts';
import type { SessionEntry } from './sync/sessions.ts';

/** Ends a session's turn, with those of its subagents. */
export async function stop({ server, reader, cache }: ServerView, entry: SessionEntry): Promise<void> {
  // Stopping a turn that has yet to begin would do nothing, and it would begin all the same.
  const isAboutToBegin = () => entry.pendingPrompt && cache.sessions.get(entry.info.id);
  while (isAboutToBegin()) await Promise.all([reader.read(entry.info.id), sleep(20)]);

  const family = cache.sessions.family(entry);
  const active = family.filter(({ state }) => isActive(state));
  for (const each of active) each.outcomeFromEvent = STOPPED;
  try {
    await server.stop(family.map(({ info }) => info));
  } catch (error) {
    for (const each of active) each.outcomeFromEvent = undefined;
    throw error;
  }
  await Promise.all(active.map(({ info }) => reader.read(info.id)));
}
