import { OpenCode } from '@opencode/client';
import * as z from 'zod/mini';
import type { Env } from '../../../platform/env.ts';
import { parseJson } from '../../../platform/json.ts';
import type { Server, Transport } from '../server.ts';
import { adapt } from './adapter.ts';
import { at } from './sdk-options.ts';

const Config = z.looseObject({
  experimental: z.optional(z.looseObject({ subagent_depth: z.optional(z.number()) })),
});
const Entries = z.array(z.object({ info: z.optional(Config) }));

/**
 * Prepares an `opencode run --standalone`. The shared service, as it starts, resumes every unfinished turn of a
 * top-level session, even one that still runs elsewhere. So the run's session is the child of an empty one.
 */
export function standaloneSetup(transport: Transport, env: Env) {
  const server = adapt(transport);
  return {
    policy: server.policy,

    async create(draft: Parameters<Server['create']>[0]) {
      const root = await server.create(draft);
      const { id } = await server.create({ ...draft, parentId: root.id });
      return { id, rootId: root.id };
    },

    /** The child's subagents lie one level deeper than the user's limit reckons. */
    async environment(folder: string): Promise<Env> {
      const own = Config.safeParse(parseJson(env.OPENCODE_CONFIG_CONTENT ?? '{}')).data;
      if (!own) return {};
      const entries = Entries.parse(await OpenCode.make(transport).config.get(at(folder)));
      const depth = entries
        .map(({ info }) => info?.experimental?.subagent_depth)
        .findLast((each) => each !== undefined);
      const experimental = { ...own.experimental, subagent_depth: (depth ?? 1) + 1 };
      return { OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...own, experimental }) };
    },
  };
}
