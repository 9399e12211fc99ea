import type { Command, OpencodeClient } from '@opencode-ai/sdk/v2/client';
import { t } from '../../../common/l10n.ts';
import type { Model } from '../../../model/catalog.ts';
import { checkMedia } from '../attachments.ts';
import { modelId } from '../choice.ts';
import type { Composing } from '../server.ts';
import { untilRecorded } from './arrival.ts';
import { at, STRICT } from './sdk-options.ts';
import { sessionOf } from './wire.ts';

async function modelsIn(client: OpencodeClient, directory: string): Promise<Model[]> {
  const { data } = await client.config.providers({ directory }, STRICT);
  return data.providers
    .flatMap(({ models }) => Object.values(models))
    .map((model) => ({
      id: modelId(model),
      name: model.name,
      // Other providers list a price of zero where it is unknown or covered by a subscription.
      isFree: model.providerID === 'opencode' && model.cost.input + model.cost.output === 0,
      variants: Object.keys(model.variants ?? {}),
      inputs: Object.entries(model.capabilities.input).flatMap(([kind, isTaken]) => (isTaken ? kind : [])),
      contextLimit: model.limit.context || undefined,
    }));
}

export const composing = (client: OpencodeClient): Composing => ({
  models: (directory) => modelsIn(client, directory),

  async commands(directory) {
    const { data } = await client.command.list({ directory }, STRICT);
    return data.map((command) => ({
      name: command.name,
      description: command.description ?? undefined,
      caveat: caveatOn(command),
    }));
  },

  async prompt(session, { text, command, attachments, agent = session.agent, model = session.model }) {
    const directory = session.folder;
    await checkMedia(attachments, () =>
      Promise.all([
        modelsIn(client, directory),
        model ? modelId(model) : client.config.get({ directory }, STRICT).then(({ data }) => data.model),
      ]),
    );
    // Without these every prompt would fall back to the default agent.
    const common = { ...at(session), agent, variant: model?.variant };
    const parts = attachments.map(
      ({ name, mime, url }) => ({ type: 'file', filename: name, mime, url }) as const,
    );
    if (command) {
      const request = { ...common, command, arguments: text, model: model && modelId(model), parts };
      return untilRecorded(client, session, () => client.session.command(request, STRICT));
    }
    const named = model && { providerID: model.providerID, modelID: model.id };
    const call = () =>
      client.session.promptAsync(
        { ...common, model: named, parts: [{ type: 'text', text }, ...parts] },
        STRICT,
      );
    // OpenCode drops the whole prompt, after it has accepted it, if it cannot read an attachment.
    await (parts.length > 0 ? untilRecorded(client, session, call) : call());
  },

  compact: (session, { providerID, id }) =>
    untilRecorded(client, session, () =>
      client.session.summarize({ ...at(session), providerID, modelID: id }, STRICT),
    ),

  async fork(session, messageID) {
    return sessionOf((await client.session.fork({ ...at(session), messageID }, STRICT)).data);
  },
});

function caveatOn({ template, subtask, agent }: Command): string | undefined {
  if (typeof template !== 'string' || template.includes('!`'))
    return t`It can run shell commands of its own.`;
  return subtask || agent ? t`It runs as an agent of its own.` : undefined;
}
