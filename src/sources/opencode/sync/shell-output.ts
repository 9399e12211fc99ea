import { setTimeout as sleep } from 'node:timers/promises';
import { type Server, type SessionEvent, storeId } from '../server.ts';
import type { SessionCache } from './session-cache.ts';

const POLL_MS = 250;
const KEPT_OUTPUT = 30_000;

/** Reads a running command's output into its tool call, while someone has the session open. */
export async function followShell(
  server: Server,
  { sessions, turns, store }: SessionCache,
  { sessionId, partId, shellId }: Extract<SessionEvent, { type: 'shell' }>,
  signal: AbortSignal,
): Promise<void> {
  const running = () => [turns.call(sessionId, partId)].find((call) => call?.status === 'running');
  for (let cursor = 0; running(); await sleep(POLL_MS, undefined, { signal })) {
    const folder = sessions.get(sessionId)?.info.folder;
    if (!folder || !store.isRetained(storeId(sessionId))) continue;
    const more = await server.shellOutput?.(folder, shellId, cursor);
    const call = running();
    if (!more?.output || !call) continue;
    cursor = more.cursor;
    turns.put(sessionId, { ...call, output: (call.output + more.output).slice(-KEPT_OUTPUT) });
  }
}
