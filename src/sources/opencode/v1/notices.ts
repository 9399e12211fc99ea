import { setTimeout as sleep } from 'node:timers/promises';
import type { OpencodeClient } from '@opencode-ai/sdk/v2/client';
import { storedNotice } from '../metadata.ts';
import type { Notice, SessionInfo } from '../server.ts';
import { at, STRICT } from './sdk-options.ts';
import { sessionOf } from './wire.ts';

const POLL_MS = 100;
const RECENT_MESSAGES = 20;

export async function tell(client: OpencodeClient, session: SessionInfo, notice: Notice): Promise<void> {
  const { id, ...stored } = storedNotice(notice);
  const part = { id: id?.replace('msg_', 'prt_'), type: 'text', synthetic: true, ...stored } as const;
  const message = { ...(await asItIs(client, session)), messageID: id, parts: [part], noReply: true };
  await client.session.prompt(message, STRICT);
}

/** Has the model answer the notice that ends the session's messages, once the step before it is over. */
export async function resume(client: OpencodeClient, session: SessionInfo): Promise<void> {
  for (; ; await sleep(POLL_MS)) {
    const { data: statuses } = await client.session.status({ directory: session.folder }, STRICT);
    const { data } = await client.session.messages({ ...at(session), limit: RECENT_MESSAGES }, STRICT);
    const step = data.map(({ info }) => info).findLast((info) => info.role === 'assistant');
    // The user has stopped it meanwhile, or has OpenCode set to go on after a denial.
    if (step?.error || data.at(-1)?.info === step) return;
    if ((statuses[session.id]?.type ?? 'idle') === 'idle') break;
  }
  await client.session.promptAsync({ ...(await asItIs(client, session)), parts: [] }, STRICT);
}

/** A message sets the session's agent and model, so it has to name those in use at this moment. */
async function asItIs(client: OpencodeClient, session: SessionInfo) {
  const { agent, model } = sessionOf((await client.session.get(at(session), STRICT)).data);
  const named = model && { providerID: model.providerID, modelID: model.id };
  return { ...at(session), agent, model: named, variant: model?.variant };
}
