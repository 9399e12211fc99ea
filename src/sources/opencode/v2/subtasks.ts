/**
 * A command with `subtask: true` starts a subagent and writes nothing into its own session. Its turn is
 * made here from that subagent, and has the subagent's id.
 */
import type * as Wire from '@opencode/client';
import { beginCall } from '../../tool-call.ts';
import { type Message, storeId } from '../server.ts';
import { partIdOf } from './wire.ts';

const PREAMBLE = /^You are a subagent spawned by another session\.\s*/;
const PAGE = 200;

export async function childrenOf(client: Wire.OpenCodeClient, parentID: string): Promise<Wire.SessionInfo[]> {
  const children = new Map<string, Wire.SessionInfo>();
  // Oldest first, since a session that is updated meanwhile moves to the end.
  let page = await client.session.list({ parentID, limit: PAGE, order: 'asc' });
  for (;;) {
    for (const child of page.data) children.set(child.id, child);
    if (page.data.length < PAGE || !page.cursor.next) break;
    page = await client.session.list({ limit: PAGE, cursor: page.cursor.next });
  }
  return [...children.values()].sort((a, b) => a.time.created - b.time.created);
}

/** Any other subagent is born of a tool call, and so during a step. The messages are oldest first. */
export function isSubtask(
  { time: { created } }: Wire.SessionInfo,
  messages: readonly Wire.SessionMessageInfo[],
): boolean {
  const before = messages.findLast(
    ({ type, time }) => (type === 'assistant' || type === 'idle') && time.created <= created,
  );
  return before?.type !== 'assistant' || (before.time.completed ?? created) < created;
}

export async function turnOfSubtask(
  client: Wire.OpenCodeClient,
  child: Wire.SessionInfo,
): Promise<Message[]> {
  const { id, title, agent, outcome, time } = child;
  const prompt = ((await promptOf(client, id)) ?? title ?? '').replace(PREAMBLE, '');
  const call = beginCall(partIdOf(id, 'call'), 'subagent', { description: title, agent, prompt });
  const status = outcome === undefined ? 'running' : outcome === 'succeeded' ? 'done' : 'failed';
  const base = { id, at: time.created };
  return [
    { ...base, kind: 'prompt', text: prompt },
    { ...base, kind: 'step', starts: [id], parts: [{ ...call, status, subagentId: storeId(id) }] },
  ];
}

/** The first message that the turn of a subtask holds, or that follows it. */
export async function messageAfter(client: Wire.OpenCodeClient, sessionID: string, childID: string) {
  const { created } = (await client.session.get({ sessionID: childID })).time;
  let found: string | undefined;
  for (let cursor: string | undefined; ; ) {
    const page = await client.message.list({ sessionID, limit: PAGE, cursor });
    const later = page.data.filter(({ time }) => time.created > created);
    found = later.at(-1)?.id ?? found;
    cursor = page.cursor.next ?? undefined;
    if (later.length < PAGE || !cursor) return found;
  }
}

async function promptOf(client: Wire.OpenCodeClient, sessionID: string): Promise<string | undefined> {
  const [waiting] = await client.session.inbox.list({ sessionID });
  const [first] = (await client.message.list({ sessionID, type: 'user', order: 'asc', limit: 1 })).data;
  if (first?.type === 'user') return first.text;
  return waiting?.type === 'user' ? waiting.payload.text : undefined;
}
