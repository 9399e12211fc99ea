import { setTimeout as sleep } from 'node:timers/promises';
import type { OpenCodeClient, PermissionRequest } from '@opencode/client';
import { t } from '../../../common/l10n.ts';
import { noticeIn, storedNotice } from '../metadata.ts';
import type { Notice, SessionInfo } from '../server.ts';
import { commandsIn } from './activity.ts';
import { startedBy } from './background.ts';
import { at, unlessMissing } from './sdk-options.ts';

const PATIENCE_MS = 2000;
const MOST_MESSAGES = 200;
const STOP: Notice = { text: t`The user stopped this turn and its background work.`, effect: 'stop' };

/** Marks a request that is raised only to be closed. */
export const isWithdrawn = ({ metadata }: PermissionRequest): boolean => metadata?.patchbayWithdrawn === true;

export async function tell(client: OpenCodeClient, sessionID: string, notice: Notice): Promise<void> {
  await client.session.synthetic({
    sessionID,
    ...storedNotice(notice),
    description: notice.text,
    resume: false,
  });
}

/**
 * Ends turns for good. Background work sends its session a report when it ends, which would wake a
 * stopped turn. So that work is ended first, and its reports are thrown away with the inbox.
 */
export async function halt(client: OpenCodeClient, family: readonly SessionInfo[]): Promise<void> {
  const requests = await Promise.all(
    family.map(({ id }) => client.permission.list({ sessionID: id }).catch(unlessMissing)),
  );
  const work = await Promise.all(family.map((member) => backgroundWorkOf(client, member, family)));
  // An agent that has ended its response has no turn to interrupt, so only a notice can record the stop.
  for (const [index, { id }] of family.entries())
    if (work[index]?.ids.length || (index === 0 && work.some(({ ids }) => ids.length)))
      await tell(client, id, STOP);
  for (const each of work.toReversed()) await endWork(client, each);

  for (const { id: sessionID } of family) {
    await client.session.interrupt({ sessionID });
    for (const item of await client.session.inbox.list({ sessionID })) {
      // Patchbay's own notices wake nothing, and are for the next turn to read.
      if (item.type === 'synthetic' && noticeIn(item.payload.metadata)) continue;
      await client.session.inbox.cancel({ sessionID, inboxID: item.id }).catch(unlessMissing);
    }
  }
  for (const request of requests.flat()) if (request) await withdraw(client, request).catch(unlessMissing);
}

async function backgroundWorkOf(
  client: OpenCodeClient,
  session: SessionInfo,
  family: readonly SessionInfo[],
) {
  const { id: sessionID, folder } = session;
  const [commands, active] = await Promise.all([commandsIn(client, folder), client.session.active()]);
  const shells = commands.filter((each) => each.sessionID === sessionID).map(({ id }) => id);
  const children = family
    .filter(({ id, parentId }) => parentId === sessionID && id in active)
    .map(({ id }) => id);
  const work = { session, shells, isIdle: !(sessionID in active), ids: [...shells, ...children] };
  if (work.isIdle || work.ids.length === 0) return work;

  const { data } = await client.message.list({ sessionID, type: 'assistant', limit: MOST_MESSAGES });
  const steps = data.filter((message) => message.type === 'assistant');
  const runningTools = steps[0]?.content.flatMap((part) =>
    part.type === 'tool' && part.state.status === 'running' ? part.name : [],
  );
  const started = new Set(steps.flatMap(startedBy));
  // What a call of the current step waits for ends with the turn, and sends no report.
  const inBackground = (ids: string[], tool: string) =>
    ids.filter((id) => started.has(id) || !runningTools?.some((name) => name === tool || name === 'execute'));
  return { ...work, ids: [...inBackground(shells, 'shell'), ...inBackground(children, 'subagent')] };
}

async function endWork(
  client: OpenCodeClient,
  { session, shells, isIdle, ids }: Awaited<ReturnType<typeof backgroundWorkOf>>,
) {
  const { id: sessionID, folder } = session;
  const end = async (id: string) => {
    if (shells.includes(id)) await client.shell.remove({ id, ...at(folder) }).catch(unlessMissing);
    else await client.session.interrupt({ sessionID: id });
    await until(async () => {
      const waiting = await client.session.inbox.list({ sessionID });
      const delivered = await client.message.list({ sessionID, type: 'synthetic', limit: ids.length + 5 });
      return JSON.stringify([waiting, delivered.data]).includes(id);
    });
  };
  let isOver = ids.length === 0;
  const ending = Promise.all(ids.map(end)).finally(() => {
    isOver = true;
  });
  // Nothing keeps a report from waking an idle agent. It can only be interrupted before it gets far.
  async function keepAsleep(): Promise<void> {
    while (isIdle && !isOver) await client.session.interrupt({ sessionID });
  }
  await Promise.all([ending, keepAsleep()]);
}

/**
 * An interrupt drops a permission with no event, and a terminal would stay on its prompt. Rejecting it
 * beforehand would let the model go on, so it is raised again, with nothing waiting for it, and then rejected.
 */
async function withdraw(client: OpenCodeClient, request: PermissionRequest): Promise<void> {
  const { id, sessionID } = request;
  const isListed = async () => (await client.permission.list({ sessionID })).some((each) => each.id === id);
  if (!(await until(async () => !(await isListed())))) return;
  await client.permission.create({ ...request, metadata: { patchbayWithdrawn: true } });
  await client.permission.reply({ sessionID, requestID: id, decision: 'reject' });
}

/** False if it did not come true in time. */
async function until(isTrue: () => Promise<boolean>): Promise<boolean> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(10))
    if (await isTrue()) return true;
  return false;
}
