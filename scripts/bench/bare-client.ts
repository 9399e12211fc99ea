import { EventEmitter, once } from 'node:events';
import { OpenCode } from '@opencode/client';
import { createOpencodeClient } from '@opencode-ai/sdk/v2/client';

export interface Address {
  readonly generation: 1 | 2;
  readonly directory: string;
  readonly baseUrl: string;
  readonly headers: Record<string, string>;
}

type Heard = EventEmitter<{
  'server.connected': [];
  'permission.asked': [];
  text: [text: string, sessionId: string];
}>;

/** OpenCode's own client with nothing on top. */
export async function bareClient(address: Address) {
  const heard: Heard = new EventEmitter();
  const { listen, ...calls } = address.generation === 1 ? onV1(address, heard) : onV2(address, heard);
  listen().catch(() => 'The server has ended.');
  await once(heard, 'server.connected');
  const next = (event: 'text' | 'permission.asked') => once(heard, event).then(() => Date.now());
  return { ...calls, heard, next };
}

function onV1({ directory, baseUrl, headers }: Address, heard: Heard) {
  const client = createOpencodeClient({ baseUrl, headers });
  return {
    create: async () => (await client.session.create({ directory, title: 'Bare' })).data?.id ?? '',
    prompt: (sessionID: string, text: string): Promise<unknown> =>
      client.session.promptAsync({ sessionID, directory, parts: [{ type: 'text', text }] }),
    async listen() {
      for await (const { payload } of (await client.global.event({ sseMaxRetryAttempts: 1 })).stream) {
        if (payload.type === 'message.part.delta')
          heard.emit('text', payload.properties.delta, payload.properties.sessionID);
        if (payload.type === 'server.connected' || payload.type === 'permission.asked')
          heard.emit(payload.type);
      }
    },
  };
}

function onV2({ directory, baseUrl, headers }: Address, heard: Heard) {
  const client = OpenCode.make({ baseUrl, headers });
  return {
    create: async () => (await client.session.create({ location: { directory }, title: 'Bare' })).id,
    prompt: (sessionID: string, text: string): Promise<unknown> => client.session.prompt({ sessionID, text }),
    async listen() {
      for await (const event of client.event.subscribe()) {
        if (event.type === 'session.text.delta') heard.emit('text', event.data.delta, event.data.sessionID);
        if (event.type === 'server.connected' || event.type === 'permission.asked') heard.emit(event.type);
      }
    },
  };
}
