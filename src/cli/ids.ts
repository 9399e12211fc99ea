import type { EngineClient } from '../client/engine-client.ts';
import { UserError } from '../common/errors.ts';
import type { Request } from '../model/request.ts';
import type { Session } from '../model/session.ts';

const SHORTEST_PART = 4;

/** The item with this id, or the only one whose id holds this text. */
function byId<T extends { readonly id: string }>(items: readonly T[], given: string): T | undefined {
  const exact = items.find(({ id }) => id === given);
  const [only, another] = given.length < SHORTEST_PART ? [] : items.filter(({ id }) => id.includes(given));
  if (exact || !another) return exact ?? only;
  throw new UserError(`“${given}” fits both ${only?.id} and ${another.id}. Give more of the id.`);
}

/** A run's id stands for its task. */
export async function findSession(client: EngineClient, given: string): Promise<Session> {
  const id = given.replace(/(?<=^task:.+)\/\d+$/, '');
  await client.connect();
  if (!client.store.session(id)) await client.call('sources.whenCurrent', {});
  const session = byId(client.store.sessions, id);
  if (session) return session;
  throw new UserError(`There is no task or session “${given}”. “patchbay list” shows the ids.`);
}

export async function findRequest(client: EngineClient, given: string): Promise<Request> {
  await client.connect();
  if (!client.store.request(given)) await client.call('sources.whenCurrent', {});
  const request = byId(client.store.requests, given);
  if (request) return request;
  throw new UserError(
    `No request “${given}” is waiting. It may have been answered. “patchbay requests” shows those that are.`,
  );
}
