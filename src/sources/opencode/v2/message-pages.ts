import type { OpenCodeClient, SessionMessageInfo } from '@opencode/client';
import { largerPage, type Message, type Paged } from '../server.ts';
import { childrenOf, isSubtask, turnOfSubtask } from './subtasks.ts';
import { messagesOf } from './wire.ts';

/** A session's newest messages, with its subtasks' turns and the notices that wait for the model's next step. */
export async function historyOf(
  client: OpenCodeClient,
  sessionID: string,
  limit: number,
): Promise<Paged<Message>> {
  // Before the messages, which then hold any notice that has left the inbox and the step behind any subagent.
  const [inbox, children] = await Promise.all([
    client.session.inbox.list({ sessionID }),
    childrenOf(client, sessionID),
  ]);
  const waiting = inbox.flatMap(({ id, time, ...item }): SessionMessageInfo[] =>
    item.type === 'synthetic' ? [{ ...item.payload, id, time, type: 'synthetic' }] : [],
  );

  // A report of background work can still be thrown away, so it is shown only once the model has it.
  const unlessWaiting = (message: Message): Message =>
    message.kind === 'aside' && message.settles && waiting.some(({ id }) => id === message.id)
      ? { ...message, parts: [] }
      : message;

  /** `newer` is the start of the page after, which was kept back for want of the step before it. */
  async function pageAt(
    limit: number,
    newer: SessionMessageInfo[],
    until: number,
    cursor?: string,
  ): Promise<Paged<Message>> {
    const page = await client.message.list({ sessionID, limit, cursor });
    // The last page has a cursor too, so only a short page shows the end.
    const next = page.data.length === limit && page.cursor.next;
    const all = [
      ...page.data.toReversed(),
      ...newer.filter(({ id }) => !page.data.some((each) => each.id === id)),
    ];
    const start = next ? all.findIndex(({ type }) => type === 'assistant' || type === 'idle') : 0;
    const [keptBack, own] = start < 0 ? [all, []] : [all.slice(0, start), all.slice(start)];
    const since = next ? (own[0]?.time.created ?? until) : -Infinity;

    const born = children.filter(({ time }) => time.created >= since && time.created < until);
    const subtasks = born.filter((child) => isSubtask(child, own));
    const turns = await Promise.all(subtasks.map((child) => turnOfSubtask(client, child)));
    return {
      items: interleaved(own.flatMap(messagesOf).map(unlessWaiting), turns.flat()),
      older: next ? () => pageAt(largerPage(limit), keptBack, since, next) : undefined,
    };
  }
  return pageAt(limit, waiting, Infinity);
}

/** Each list keeps its own order, which for the stored messages is not always that of their times. */
function interleaved(stored: readonly Message[], made: readonly Message[]): Message[] {
  const rest = [...made];
  const merged = stored.flatMap((message) => {
    const later = rest.findIndex(({ at }) => at >= message.at);
    return [...rest.splice(0, later < 0 ? rest.length : later), message];
  });
  return [...merged, ...rest];
}
