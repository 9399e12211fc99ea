import type { OpenCodeClient } from '@opencode/client';
import { t } from '../../../common/l10n.ts';
import type { Model } from '../../../model/catalog.ts';
import { checkMedia } from '../attachments.ts';
import { modelId } from '../choice.ts';
import type { Composing } from '../server.ts';
import { at } from './sdk-options.ts';
import { sessionOf } from './wire.ts';

const UNKNOWN_COMMAND = t`OpenCode 2 does not say what a command does. One can run shell commands or switch agent.`;

async function modelsIn(client: OpenCodeClient, folder: string): Promise<Model[]> {
  const { data } = await client.model.list(at(folder));
  return data
    .filter(({ enabled }) => enabled)
    .map((model) => ({
      id: modelId(model),
      name: model.name,
      isFree:
        model.providerID === 'opencode' && model.cost.every(({ input, output }) => input + output === 0),
      variants: model.variants.map(({ id }) => id),
      inputs: model.capabilities.input,
      contextLimit: model.limit.context || undefined,
    }));
}

export const composing = (client: OpenCodeClient): Composing => ({
  models: (folder) => modelsIn(client, folder),

  async commands(folder) {
    const { data } = await client.command.list(at(folder));
    return data.map(({ name, description }) => ({ name, description, caveat: UNKNOWN_COMMAND }));
  },

  async prompt({ id: sessionID, folder, model: current }, { text, command, attachments, agent, model }) {
    await checkMedia(attachments, async () => {
      const answering = model ?? current ?? (await client.model.default(at(folder))).data;
      return [await modelsIn(client, folder), answering ? modelId(answering) : undefined];
    });
    if (agent) await client.session.switchAgent({ sessionID, agent });
    if (model) await client.session.switchModel({ sessionID, model });
    const message = { sessionID, text, files: attachments.map(({ name, url }) => ({ name, uri: url })) };
    await (command ? client.session.command({ ...message, name: command }) : client.session.prompt(message));
  },

  async compact({ id }) {
    await client.session.compact({ sessionID: id });
  },

  fork: async ({ id }, before) => sessionOf(await client.session.fork({ sessionID: id, before })),
});
