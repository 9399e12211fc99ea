import { setTimeout as sleep } from 'node:timers/promises';
import type { Access } from '../../core/access.ts';
import type { Reply } from '../../core/request.ts';
import { isActive } from '../../core/session.ts';
import { keepLevel } from './access/keep-level.ts';
import { agentOf, type Policy, rulesOfLevel } from './access/level.ts';
import { STOPPED } from './endings.ts';
import { realFolder, warm } from './folders.ts';
import type { Mirror } from './mirror/mirror.ts';
import type { Tracked } from './mirror/sessions.ts';
import type { Ask } from './server.ts';

export interface NewSession {
  folder: string;
  title?: string;
  access: Access;
  kind: 'task' | 'conversation';
}

/** The policy is read alongside a new session, and serves for a first prompt that follows at once. */
const freshPolicies = new WeakMap<Tracked, { policy: Policy; at: number }>();
const FRESH_MS = 1000;

export async function create(mirror: Mirror, { folder, title, access, kind }: NewSession): Promise<Tracked> {
  const mark = { version: 1, kind, access } as const;
  // This policy may be stale, but nothing runs under its rules before `send` has checked them.
  const policy = await warm(mirror, folder);
  const agent = agentOf(policy);
  const draft = { folder, title, mark, agent, rules: rulesOfLevel(mark, policy, agent) };
  const [info, fresh] = await Promise.all([mirror.server.create(draft), mirror.server.policy(folder)]);
  const tracked = mirror.known.sessions.put(info);
  tracked.turnId = null;
  freshPolicies.set(tracked, { policy: fresh, at: Date.now() });
  return tracked;
}

export async function send(mirror: Mirror, tracked: Tracked, text: string): Promise<void> {
  await readyForTurn(mirror, tracked);
  const awaited = { since: Date.now() };
  tracked.awaited = awaited;
  tracked.hinted = undefined;
  try {
    await mirror.server.prompt(tracked.info, text);
  } catch (error) {
    tracked.awaited = undefined;
    throw error;
  }
  if (tracked.awaited === awaited) mirror.known.sessions.setState(tracked, 'working');
}

/** Learns the last turn, to tell the next one from it, and renews the rules of the session's level. */
async function readyForTurn({ server, reader, known }: Mirror, tracked: Tracked): Promise<void> {
  const { id, folder, mark } = tracked.info;
  const fresh = freshPolicies.get(tracked);
  freshPolicies.delete(tracked);
  let policy = fresh && Date.now() - fresh.at < FRESH_MS ? fresh.policy : undefined;
  if (!policy) {
    await realFolder(folder);
    [policy] = await Promise.all([mark && server.policy(folder), reader.read(id), reader.fetch(id)]);
  }
  const caveat = mark && policy && (await keepLevel(server, tracked.info, mark, policy));
  if (caveat) known.turns.announce(id, caveat);
}

/** False if the request was answered elsewhere, or went with its turn. */
export async function answer(mirror: Mirror, { info }: Tracked, ask: Ask, reply: Reply): Promise<boolean> {
  const { asks } = mirror.known;
  const accepted = await mirror.server.answer(info, ask, reply.kind === 'always' ? { kind: 'allow' } : reply);
  asks.close(ask.id);
  if (accepted && reply.kind === 'always' && ask.kind === 'permission') {
    asks.grant(ask);
    for (const sibling of asks.of(info.id)) mirror.persist(() => mirror.reader.raise(sibling));
  }
  return accepted;
}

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
