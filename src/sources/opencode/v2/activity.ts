import { existsSync } from 'node:fs';
import type { OpenCodeClient } from '@opencode/client';
import { folderKey } from '../../../common/paths.ts';
import type { Activity } from '../server.ts';
import { at, unlessMissing } from './sdk-options.ts';

/** The sessions that the server calls active, and those of this folder that have left a command running. */
export async function activityIn(client: OpenCodeClient, folder: string): Promise<Map<string, Activity>> {
  const [active, loaded] = await Promise.all([client.session.active(), loadedFolders(client)]);
  // Asking for a folder's commands would load it, and start its plugins and MCP servers.
  const mayHaveCommands = loaded?.some((each) => folderKey(each) === folderKey(folder)) ?? true;
  const commands = Map.groupBy(
    mayHaveCommands ? await commandsIn(client, folder) : [],
    ({ sessionID }) => sessionID,
  );
  return new Map<string, Activity>([
    ...commands
      .entries()
      .map(([id, own]) => [id, { background: own.map(({ command }) => command) }] as const),
    ...Object.keys(active).map((id) => [id, {}] as const),
  ]);
}

/** The commands that sessions have running in a folder. */
export async function commandsIn(client: OpenCodeClient, folder: string) {
  const shells = existsSync(folder) ? await client.shell.list(at(folder)).catch(unlessMissing) : undefined;
  return (shells?.data ?? []).flatMap(({ id, command, status, metadata: { sessionID } }) =>
    status === 'running' && typeof sessionID === 'string' ? { id, command, sessionID } : [],
  );
}

/** Undefined from a server that lacks this route, which is meant for debugging. */
async function loadedFolders(client: OpenCodeClient): Promise<string[] | undefined> {
  const locations = await client.debug.location.list().catch(() => undefined);
  return locations?.map(({ directory }) => directory);
}
