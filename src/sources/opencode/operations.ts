import { agentOf, rulesOfLevel } from '../../access/level-rules.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Access } from '../../model/access.ts';
import type { Choice } from '../../model/catalog.ts';
import type { Extras } from '../../model/message.ts';
import type { Reply } from '../../model/reply.ts';
import { attachmentOf } from './attachments.ts';
import { checkedModel, modelRef } from './choice.ts';
import { mcpOf, type PendingRequest, storeId } from './server.ts';
import type { SessionSync } from './sync/session-sync.ts';
import type { SessionEntry } from './sync/sessions.ts';
import { syncRules } from './sync-rules.ts';
import { warm } from './warm-up.ts';

export interface NewSession extends Choice {
  folder: string;
  title?: string;
  access: Access;
  kind: 'task' | 'conversation';
  taskId?: string;
}

/** `claim` takes the new session from any other source that has heard of it first. */
export async function create(
  sync: SessionSync,
  session: NewSession,
  claim: (id: string) => void,
): Promise<SessionEntry> {
  const { folder, title, access, kind, taskId } = session;
  const mark = { version: 1, kind, access, ...(taskId && { taskId }) } as const;
  // This policy may be stale, but nothing runs under its rules before `send` has checked them.
  const policy = await warm(sync, folder);
  const own = agentOf(policy, session.agent);
  const agent = { ...own, model: (await checkedModel(sync.server, folder, session)) ?? own.model };
  const draft = { folder, title, mark, agent, rules: rulesOfLevel(mark, policy, agent) };
  const [info, fresh] = await Promise.all([sync.server.create(draft), sync.prefetch.take(folder)]);
  claim(storeId(info.id));
  const entry = sync.cache.sessions.put(info);
  entry.turnId = null;
  sync.prefetch.hold(
    entry,
    sync.guards.renew(entry).then(() => fresh),
  );
  return entry;
}

export async function send(
  sync: SessionSync,
  entry: SessionEntry,
  text: string,
  extras: Extras,
): Promise<void> {
  const { server, cache } = sync;
  const [policy, chosenModel, attachments] = await Promise.all([
    sync.prefetch.take(entry),
    checkedModel(server, entry.info.folder, extras),
    Promise.all(extras.files?.map(attachmentOf) ?? []),
  ]);
  const { info } = entry;
  const agent = extras.agent && extras.agent !== info.agent ? agentOf(policy, extras.agent) : undefined;
  const caveat =
    info.mark && (await syncRules(server, { ...info, agent: agent?.name ?? info.agent }, info.mark, policy));
  if (caveat) cache.turns.announce(info.id, caveat);
  const message = {
    text,
    command: extras.command,
    attachments,
    agent: agent?.name,
    model: chosenModel ?? agent?.model,
  };
  await beginTurn(sync, entry, () => server.prompt(info, message));
}

export async function compact(sync: SessionSync, entry: SessionEntry): Promise<void> {
  await sync.prefetch.take(entry);
  const model = turnsOf(sync, entry).findLast(({ usage }) => usage)?.usage?.model;
  if (!model) throw new UserError(t`There is nothing to compact yet.`);
  await beginTurn(sync, entry, () => sync.server.compact(entry.info, modelRef(model)));
}

export async function fork(
  sync: SessionSync,
  entry: SessionEntry,
  { lastTurnId, taskId }: { lastTurnId?: string; taskId?: string },
): Promise<SessionEntry> {
  const { server, reader } = sync;
  const { rules, mark } = entry.info;
  const turns = turnsOf(sync, entry);
  const firstLeftOut = turns.find((_, index) => lastTurnId && turns[index - 1]?.id === lastTurnId);
  const forked = await server.fork(entry.info, firstLeftOut?.id);
  // 1.x gives a fork no rules at all.
  await server.setRules(forked, rules);
  if (mark)
    await server.setMark(forked, {
      version: mark.version,
      access: mark.access,
      ...(taskId ? { kind: 'task', taskId } : { kind: 'conversation' }),
    });
  return (await reader.fetch(forked.id)) ?? sync.cache.sessions.put(forked);
}

const turnsOf = ({ cache }: SessionSync, { info }: SessionEntry) =>
  cache.store.transcript(storeId(info.id)).turns;

async function beginTurn(
  { cache }: SessionSync,
  entry: SessionEntry,
  begin: () => Promise<void>,
): Promise<void> {
  const pendingPrompt = { since: Date.now() };
  entry.pendingPrompt = pendingPrompt;
  entry.outcomeFromEvent = undefined;
  try {
    await begin();
  } catch (error) {
    entry.pendingPrompt = undefined;
    throw error;
  }
  if (entry.pendingPrompt === pendingPrompt) cache.sessions.setState(entry, 'working');
}

/** False if the request was answered elsewhere, or went with its turn. */
export async function answer(
  sync: SessionSync,
  { info }: SessionEntry,
  pending: PendingRequest,
  reply: Reply,
): Promise<boolean> {
  const { pendingRequests } = sync.cache;
  if (pendingRequests.denial(pending.id)) return false;
  // Turning an MCP server down is an answer like any other to it, and its tool call goes on.
  if (reply.kind === 'deny' && !mcpOf(pending))
    return sync.denials.deny(pending, reply.reason?.trim() || undefined);
  const accepted = await sync.server.answer(
    info,
    pending,
    reply.kind === 'always' ? { kind: 'allow' } : reply,
  );
  if (accepted && reply.kind === 'always' && pending.kind === 'permission') {
    // These leave the store before this request does, or the next one would be announced.
    for (const covered of pendingRequests.grant(pending))
      sync.retryInBackground(() => sync.reader.requests.publish(covered));
  }
  pendingRequests.close(pending.id);
  sync.denials.review();
  return accepted;
}
