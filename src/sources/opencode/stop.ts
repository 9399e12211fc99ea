import { setTimeout as sleep } from 'node:timers/promises';
import { isActive } from '../../model/session.ts';
import { STOPPED } from './endings.ts';
import type { Mirror } from './sync/session-sync.ts';
import type { Tracked } from './sync/sessions.ts';

/** Ends a session's turn, with those of its subagents. */
export async function stop({ server, reader, known }: Mirror, tracked: Tracked): Promise<void> {
  // Stopping a turn that has yet to begin would do nothing, and it would begin all the same.
  const isAboutToBegin = () => tracked.awaited && known.sessions.get(tracked.info.id);
  while (isAboutToBegin()) await Promise.all([reader.read(tracked.info.id), sleep(20)]);

  const family = known.sessions.family(tracked);
  const active = family.filter(({ state }) => isActive(state));
  for (const each of active) each.hinted = STOPPED;
  try {
    await server.stop(family.map(({ info }) => info));
  } catch (error) {
    for (const each of active) each.hinted = undefined;
    throw error;
  }
  await Promise.all(active.map(({ info }) => reader.read(info.id)));
}
