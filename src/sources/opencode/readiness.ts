import type { Policy } from './access/level.ts';
import { realFolder } from './folders.ts';
import type { Mirror } from './mirror/mirror.ts';
import type { Tracked } from './mirror/sessions.ts';

/** What was read while the user typed serves the message that follows this soon. */
const FRESH_MS = 4000;

const readings = new WeakMap<Tracked, { policy: Promise<Policy>; at: number; mirror: Mirror }>();

const ageOf = (mirror: Mirror, tracked: Tracked) => {
  const reading = readings.get(tracked);
  return reading?.mirror === mirror ? Date.now() - reading.at : Number.POSITIVE_INFINITY;
};

/** Learns the last turn, to tell the next one from it, and the user's rules as they are now. */
async function read({ server, reader }: Mirror, { info: { id, folder } }: Tracked): Promise<Policy> {
  await realFolder(folder);
  const [policy] = await Promise.all([server.policy(folder), reader.read(id), reader.fetch(id)]);
  return policy;
}

export function markReady(mirror: Mirror, tracked: Tracked, policy: Promise<Policy>): void {
  readings.set(tracked, { policy, mirror, at: Date.now() });
  policy.catch(() => readings.delete(tracked));
}

export function readAhead(mirror: Mirror, tracked: Tracked): void {
  if (ageOf(mirror, tracked) > FRESH_MS / 2) markReady(mirror, tracked, read(mirror, tracked));
}

export function readyForTurn(mirror: Mirror, tracked: Tracked): Promise<Policy> {
  const fresh = ageOf(mirror, tracked) < FRESH_MS ? readings.get(tracked)?.policy : undefined;
  readings.delete(tracked);
  return fresh ?? read(mirror, tracked);
}
