import type { Access } from '../../model/access.ts';
import type { Choice } from '../../model/catalog.ts';
import { t } from '../../common/l10n.ts';
import { Problem } from '../../common/errors.ts';
import type { Reply } from '../../model/request.ts';
import type { Extras } from '../source.ts';
import { keepLevel } from './sync-rules.ts';
import { agentOf, rulesOfLevel } from '../../access/level-rules.ts';
import { attachmentOf } from './attachments.ts';
import { checkedModel, modelRef } from './choice.ts';
import { warm } from './warm-up.ts';
import type { Mirror } from './sync/session-sync.ts';
import type { Tracked } from './sync/sessions.ts';
import { type Ask, mcpOf, storeId } from './server.ts';

export interface NewSession extends Choice {
  folder: string;
  title?: string;
  access: Access;
  kind: 'task' | 'conversation';
}

export async function create(mirror: Mirror, session: NewSession): Promise<Tracked> {
  const { folder, title, access, kind } = session;
  const mark = { version: 1, kind, access } as const;
  // This policy may be stale, but nothing runs under its rules before `send` has checked them.
  const policy = await warm(mirror, folder);
  const own = agentOf(policy, session.agent);
  const agent = { ...own, model: (await checkedModel(mirror.server, folder, session)) ?? own.model };
  const draft = { folder, title, mark, agent, rules: rulesOfLevel(mark, policy, agent) };
  const [info, fresh] = await Promise.all([mirror.server.create(draft), mirror.readiness.take(folder)]);
  const tracked = mirror.known.sessions.put(info);
  tracked.turnId = null;
  mirror.readiness.hold(
    tracked,
    mirror.guards.renew(tracked).then(() => fresh),
  );
  return tracked;
}

export async function send(mirror: Mirror, tracked: Tracked, text: string, extras: Extras): Promise<void> {
  const { server, known } = mirror;
  const [policy, chosenModel, attachments] = await Promise.all([
    mirror.readiness.take(tracked),
    checkedModel(server, tracked.info.folder, extras),
    Promise.all(extras.files?.map(attachmentOf) ?? []),
  ]);
  const { info } = tracked;
  const agent = extras.agent && extras.agent !== info.agent ? agentOf(policy, extras.agent) : undefined;
  const caveat =
    info.mark && (await keepLevel(server, { ...info, agent: agent?.name ?? info.agent }, info.mark, policy));
  if (caveat) known.turns.announce(info.id, caveat);
  const message = {
    text,
    command: extras.command,
    attachments,
    agent: agent?.name,
    model: chosenModel ?? agent?.model,
  };
  await beginTurn(mirror, tracked, () => server.prompt(info, message));
}

export async function compact(mirror: Mirror, tracked: Tracked): Promise<void> {
  await mirror.readiness.take(tracked);
  const model = turnsOf(mirror, tracked).findLast(({ usage }) => usage)?.usage?.model;
  if (!model) throw new Problem(t`There is nothing to compact yet.`);
  await beginTurn(mirror, tracked, () => mirror.server.compact(tracked.info, modelRef(model)));
}

export async function fork(mirror: Mirror, tracked: Tracked, lastTurnId?: string): Promise<Tracked> {
  const { server, reader } = mirror;
  const { rules, mark } = tracked.info;
  const turns = turnsOf(mirror, tracked);
  const firstLeftOut = turns.find((_, index) => lastTurnId && turns[index - 1]?.id === lastTurnId);
  const forked = await server.fork(tracked.info, firstLeftOut?.id);
  // 1.x gives a fork no rules at all.
  await server.setRules(forked, rules);
  if (mark)
    await server.setMark(forked, { version: mark.version, kind: 'conversation', access: mark.access });
  return (await reader.fetch(forked.id)) ?? reader.adopt(forked);
}

const turnsOf = ({ known }: Mirror, { info }: Tracked) => known.store.transcript(storeId(info.id)).turns;

async function beginTurn({ known }: Mirror, tracked: Tracked, begin: () => Promise<void>): Promise<void> {
  const awaited = { since: Date.now() };
  tracked.awaited = awaited;
  tracked.hinted = undefined;
  try {
    await begin();
  } catch (error) {
    tracked.awaited = undefined;
    throw error;
  }
  if (tracked.awaited === awaited) known.sessions.setState(tracked, 'working');
}

/** False if the request was answered elsewhere, or went with its turn. */
export async function answer(mirror: Mirror, { info }: Tracked, ask: Ask, reply: Reply): Promise<boolean> {
  const { asks } = mirror.known;
  if (asks.denial(ask.id)) return false;
  // Turning an MCP server down is an answer like any other to it, and its tool call goes on.
  if (reply.kind === 'deny' && !mcpOf(ask))
    return mirror.denials.deny(ask, reply.reason?.trim() || undefined);
  const accepted = await mirror.server.answer(info, ask, reply.kind === 'always' ? { kind: 'allow' } : reply);
  asks.close(ask.id);
  mirror.denials.review();
  if (accepted && reply.kind === 'always' && ask.kind === 'permission') {
    asks.grant(ask);
    for (const sibling of asks.of(info.id)) mirror.persist(() => mirror.reader.requests.raise(sibling));
  }
  return accepted;
}
