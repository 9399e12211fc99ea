import { globSync, readFileSync } from 'node:fs';
import { OpenCode } from '@opencode/client';
import { createOpencodeClient } from '@opencode-ai/sdk/v2/client';
import type { Stand } from './stand.ts';

/** OpenCode's own client with nothing on top, on the server that Patchbay is using. */
export async function bareClient(stand: Stand) {
  const { generation, folder: directory } = stand;
  const transport = await addressOf(stand);
  const listeners = new Map<string, (at: number) => void>();
  const next = (type: string) => new Promise<number>((resolve) => listeners.set(type, resolve));
  const listen = async <T>(events: AsyncIterable<T>, typeOf: (event: T) => string) => {
    for await (const event of events) listeners.get(typeOf(event))?.(Date.now());
  };
  const connected = next('server.connected');

  if (generation === 1) {
    const client = createOpencodeClient(transport);
    const { stream } = await client.global.event({ sseMaxRetryAttempts: 1 });
    listen(stream, ({ payload }) => payload.type).catch(() => {});
    await connected;
    const create = async () => (await client.session.create({ directory, title: 'Bare' })).data?.id ?? '';
    const prompt = (sessionID: string, text: string) =>
      client.session.promptAsync({ sessionID, directory, parts: [{ type: 'text', text }] });
    return {
      create,
      prompt,
      nextRequest: () => next('permission.asked'),
      nextToken: () => next('message.part.delta'),
    };
  }
  const client = OpenCode.make(transport);
  listen(client.event.subscribe(), ({ type }) => type).catch(() => {});
  await connected;
  const create = async () => (await client.session.create({ location: { directory }, title: 'Bare' })).id;
  const prompt = (sessionID: string, text: string) => client.session.prompt({ sessionID, text });
  return {
    create,
    prompt,
    nextRequest: () => next('permission.asked'),
    nextToken: () => next('session.text.delta'),
  };
}

async function addressOf({ generation, sandbox, baseline, window }: Stand) {
  const record =
    generation === 1 ? 'editor/data/**/keeper/*.json' : 'home/.local/state/opencode/service.json';
  const [file = ''] = globSync(`${sandbox.root}/${record}`);
  const { password } = JSON.parse(readFileSync(file, 'utf8'));
  await baseline('run', 'patchbay.diagnose');
  const line = await window.page.locator('.view-line', { hasText: /Connected.to/ }).innerText();
  await baseline('run', 'workbench.action.closeActiveEditor');
  return {
    baseUrl: /http\S+/.exec(line)?.[0] ?? '',
    headers: { authorization: `Basic ${btoa(`opencode:${password}`)}` },
  };
}
