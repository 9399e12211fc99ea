import type { OpenCodeClient, SessionMessageInfo } from '@opencode/client';
import { largerPage, type Message, type Page } from '../server.ts';
import { messagesOf } from './wire.ts';

/** A session's newest messages, with the notices that wait in its inbox for the model's next step. */
export async function historyOf(
  client: OpenCodeClient,
  sessionID: string,
  limit: number,
): Promise<Page<Message>> {
  // Before the messages, so that a notice that is delivered meanwhile is not missed in both.
  const inbox = await client.session.inbox.list({ sessionID });
  const waiting = inbox.flatMap(({ id, time, ...item }): SessionMessageInfo[] =>
    item.type === 'synthetic' ? [{ ...item.payload, id, time, type: 'synthetic' }] : [],
  );

  async function pageAt(limit: number, cursor?: string): Promise<Page<Message>> {
    const page = await client.message.list({ sessionID, limit, cursor });
    // The last page has a cursor too, so only a short page shows the end.
    const next = page.data.length === limit && page.cursor.next;
    const undelivered = cursor ? [] : waiting.filter(({ id }) => !page.data.some((each) => each.id === id));
    return {
      items: [...page.data.toReversed(), ...undelivered].flatMap(messagesOf),
      older: next ? () => pageAt(largerPage(limit), next) : undefined,
    };
  }
  return pageAt(limit);
}
