import { isListed, type Policy } from '../../access/level-rules.ts';
import { withLinks } from '../../access/symlinks.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Catalog } from '../../model/catalog.ts';
import { modelId, withoutDefault } from './choice.ts';
import type { SessionSync } from './sync/session-sync.ts';

export class NoModel extends UserError {
  readonly isServerUnused: boolean;

  constructor(isServerUnused: boolean) {
    super(t`OpenCode has no model to work with. Connect a provider first.`, 'connect-model');
    this.isServerUnused = isServerUnused;
  }
}

const warmed = new WeakMap<SessionSync, Map<string, Promise<Policy>>>();

/** Makes a folder ready for its first prompt, once per connection. Its policy is that of back then. */
export function warm(sync: SessionSync, folder: string): Promise<Policy> {
  const folders = warmed.get(sync) ?? new Map<string, Promise<Policy>>();
  const warming = folders.get(folder) ?? load(sync, folder);
  warmed.set(sync, folders.set(folder, warming));
  warming.catch(() => folders.delete(folder));
  return warming;
}

async function load(sync: SessionSync, folder: string): Promise<Policy> {
  const { hasModel, isUnused = false } = await sync.server.warm(folder);
  const [policy] = await Promise.all([withLinks(sync.server.policy(folder), folder), sync.list(folder)]);
  if (hasModel) return policy;
  throw new NoModel(isUnused);
}

export async function catalogOf(sync: SessionSync, folder: string): Promise<Catalog> {
  // Until it has loaded a folder, 2.x lists only its built-in commands.
  await warm(sync, folder);
  const { server } = sync;
  const [models, commands, policy] = await Promise.all([
    server.models(folder),
    server.commands(folder),
    server.policy(folder),
  ]);
  // 1.x sends null for what an agent lacks, whatever its types say.
  const agents = policy.agents.map((agent) => ({
    name: agent.name,
    description: agent.description ?? undefined,
    isListed: isListed(agent),
    model: agent.model ? modelId(agent.model) : undefined,
    variant: (agent.model && withoutDefault(agent.model).variant) ?? undefined,
  }));
  return { models, commands, agents };
}
