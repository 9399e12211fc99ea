import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod/mini';
import type { Agent, Policy } from '../../../access/level-rules.ts';
import { UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { Env } from '../../../platform/env.ts';
import { parseJson } from '../../../platform/json.ts';
import type { Server } from '../server.ts';
import { metadataOf } from '../session-mark.ts';
import { policyOf } from '../v1/policy.ts';
import type { Cli } from './cli.ts';

type Draft = Parameters<Server['create']>[0];

/**
 * What a run needs beforehand, from commands that end by themselves. Its rules go into a session, as on
 * a server: in configuration they would be merged with the user's by key, and lose their order.
 */
interface CliSetup {
  policy(folder: string): Promise<Policy>;
  /** `rootId` is the topmost session that it made. */
  create(draft: Draft): Promise<{ id: string; rootId: string }>;
  /** What the run's environment needs beyond the user's. */
  environment(folder: string): Promise<Env>;
}

export async function cliSetup(cli: Cli, storage: string): Promise<CliSetup> {
  if (cli.program.generation === 1)
    return {
      policy: () => readPolicy(cli),
      create: (draft) => importSession(cli, draft, storage),
      environment: async () => ({}),
    };
  const { standaloneSetup } = await import('../v2/standalone.ts');
  return standaloneSetup(
    { baseUrl: 'http://standalone.invalid', headers: {}, fetch: throughApiCommand(cli) },
    cli.options.env,
  );
}

/** 2.x answers any call of its API from the command line. */
const throughApiCommand =
  (cli: Cli): typeof fetch =>
  async (input, init) => {
    const request = new Request(input, init);
    const { pathname, search } = new URL(request.url);
    const body = await request.text();
    const args = [request.method, pathname + search, ...(body ? ['--data', body] : [])];
    const reply = await cli.outputOf('api', ...cli.standalone, ...args);
    return new Response(reply, { headers: { 'content-type': 'application/json' } });
  };

const ListedAgent = z.object({
  name: z.string(),
  mode: z.enum(['primary', 'subagent', 'all']),
  rules: z.array(
    z.object({ permission: z.string(), pattern: z.string(), action: z.enum(['allow', 'ask', 'deny']) }),
  ),
});
const Config = z.object({ default_agent: z.optional(z.string()) });
const LISTED_AGENT = /^(?<name>\S.*) \((?<mode>\w+)\)\r?\n\s*(?<rules>\[[\s\S]*?^\s{0,2}\])/gm;

async function readPolicy(cli: Cli): Promise<Policy> {
  // One after the other: two processes that both find no database get in each other's way.
  const listing = await cli.outputOf('agent', 'list');
  const config = Config.safeParse(parseJson(await cli.outputOf('debug', 'config'))).data;
  const entries = [...listing.matchAll(LISTED_AGENT)].map(({ groups }) => ({
    ...groups,
    rules: parseJson(groups?.rules ?? ''),
  }));
  const listed = z.array(ListedAgent).safeParse(entries).data;
  if (!config || !listed?.length)
    throw new UserError(
      t`OpenCode’s agents and rules could not be read, so nothing was started.`,
      'diagnose',
    );

  // The list does not say which agents are hidden. All that matters here is that the default is not.
  const usual = config.default_agent ?? 'build';
  const agents = listed.map((agent): Agent => ({ ...agent, hidden: agent.name !== usual }));
  return policyOf(agents, worktreeOf(cli.folder), cli.folder);
}

const worktreeOf = (folder: string): string =>
  existsSync(join(folder, '.git')) || dirname(folder) === folder ? folder : worktreeOf(dirname(folder));

/** The one way to give a 1.x session rules without a server. */
async function importSession(cli: Cli, { folder, title, agent, rules, mark }: Draft, storage: string) {
  const id = `ses_${crypto.randomUUID().replaceAll('-', '')}`;
  const now = Date.now();
  const info = {
    id,
    title,
    slug: 'patchbay-task',
    // Replaced with the folder's own project on import.
    projectID: 'global',
    directory: folder,
    version: cli.program.version,
    agent: agent.name,
    permission: rules,
    metadata: metadataOf(mark),
    time: { created: now, updated: now },
  };
  const file = join(storage, `${id}.json`);
  await mkdir(storage, { recursive: true });
  await writeFile(file, JSON.stringify({ info, messages: [] }), { mode: 0o600 });
  await cli.outputOf('import', file).finally(() => rm(file, { force: true }));
  return { id, rootId: id };
}
