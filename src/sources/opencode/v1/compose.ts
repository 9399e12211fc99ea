import type { Command, OpencodeClient } from '@opencode-ai/sdk/v2/client';
import { t } from '../../../core/l10n.ts';
import { modelId } from '../choice.ts';
import type { Composing } from '../server.ts';
import { at, STRICT } from './calls.ts';
import { sessionOf } from './wire.ts';

/** These calls answer only once the turn is over, and give up after five minutes. Events tell how it went. */
const withoutWaiting = (call: Promise<unknown>) => void call.catch(() => {});

export const composing = (client: OpencodeClient): Composing => ({
  async models(directory) {
    const { data } = await client.config.providers({ directory }, STRICT);
    return data.providers
      .flatMap(({ models }) => Object.values(models))
      .map((model) => ({
        id: modelId(model),
        name: model.name,
        // Other providers list a price of zero where it is unknown or covered by a subscription.
        isFree: model.providerID === 'opencode' && model.cost.input + model.cost.output === 0,
        variants: Object.keys(model.variants ?? {}),
        contextLimit: model.limit.context || undefined,
      }));
  },

  async commands(directory) {
    const { data } = await client.command.list({ directory }, STRICT);
    return data.map((command) => ({
      name: command.name,
      description: command.description,
      caveat: caveatOn(command),
    }));
  },

  async prompt(session, { text, command, attachments, agent = session.agent, model = session.model }) {
    // Without these every prompt would fall back to the default agent.
    const common = { ...at(session), agent, variant: model?.variant };
    const parts = attachments.map(
      ({ name, mime, url }) => ({ type: 'file', filename: name, mime, url }) as const,
    );
    if (command) {
      const request = { ...common, command, arguments: text, model: model && modelId(model), parts };
      return withoutWaiting(client.session.command(request, STRICT));
    }
    const named = model && { providerID: model.providerID, modelID: model.id };
    await client.session.promptAsync(
      { ...common, model: named, parts: [{ type: 'text', text }, ...parts] },
      STRICT,
    );
  },

  async compact(session, { providerID, id }) {
    withoutWaiting(client.session.summarize({ ...at(session), providerID, modelID: id }, STRICT));
  },

  async fork(session, messageID) {
    return sessionOf((await client.session.fork({ ...at(session), messageID }, STRICT)).data);
  },
});

function caveatOn({ template, subtask, agent }: Command): string | undefined {
  if (typeof template !== 'string' || template.includes('!`'))
    return t`It can run shell commands of its own.`;
  return subtask || agent ? t`It runs as an agent of its own.` : undefined;
}
