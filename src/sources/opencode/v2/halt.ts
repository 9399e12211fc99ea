import { setTimeout as sleep } from 'node:timers/promises';
import type { OpenCodeClient } from '@opencode/client';
import * as z from 'zod/mini';
import { noticeIn } from '../notices.ts';
import type { SessionInfo } from '../server.ts';
import { at, unlessMissing } from './calls.ts';

const NOTICE_MS = 2000;
const MOST_MESSAGES = 200;

/** A call that has returned while its command or subagent goes on. */
const Backgrounded = z.object({
  state: z.object({
    status: z.literal('completed'),
    metadata: z.object({ shellID: z.optional(z.string()), sessionID: z.optional(z.string()) }),
  }),
});

/**
 * Ends turns for good. Background work sends its session a notice when it ends, which would wake a
 * stopped turn. So that work is ended first, and its notices are thrown away with the inbox.
 */
export async function halt(client: OpenCodeClient, family: readonly SessionInfo[]): Promise<void> {
  for (const member of family.toReversed()) await endBackgroundWork(client, member);
  for (const { id: sessionID } of family) {
    await client.session.interrupt({ sessionID });
    for (const item of await client.session.inbox.list({ sessionID })) {
      // Patchbay's own notices wake nothing, and are for the next turn to read.
      if (item.type === 'synthetic' && noticeIn(item.payload.metadata)) continue;
      await client.session.inbox.cancel({ sessionID, inboxID: item.id }).catch(unlessMissing);
    }
  }
}

async function endBackgroundWork(client: OpenCodeClient, { id: sessionID, folder }: SessionInfo) {
  const [shells, active] = await Promise.all([client.shell.list(at(folder)), client.session.active()]);
  const running = new Set([...shells.data.map(({ id }) => id), ...Object.keys(active)]);
  running.delete(sessionID);
  if (running.size === 0) return;

  const messages = await client.message.list({ sessionID, type: 'assistant', limit: MOST_MESSAGES });
  const parts = messages.data.flatMap((message) => (message.type === 'assistant' ? message.content : []));
  for (const part of parts) {
    const work = Backgrounded.safeParse(part).data?.state.metadata;
    const id = work?.shellID ?? work?.sessionID;
    if (!id || !running.delete(id)) continue;
    if (work?.shellID) await client.shell.remove({ id, ...at(folder) }).catch(unlessMissing);
    else await client.session.interrupt({ sessionID: id });
    await noticeOf(client, sessionID, id);
  }
}

async function noticeOf(client: OpenCodeClient, sessionID: string, workId: string): Promise<void> {
  for (const deadline = Date.now() + NOTICE_MS; Date.now() < deadline; await sleep(10)) {
    const waiting = await client.session.inbox.list({ sessionID });
    const delivered = await client.message.list({ sessionID, type: 'synthetic', limit: 5 });
    if (JSON.stringify([waiting, delivered.data]).includes(workId)) return;
  }
}
