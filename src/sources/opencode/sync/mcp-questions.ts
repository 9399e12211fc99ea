import { folderKey } from '../../../common/paths.ts';
import { mcpOf, type PendingRequest, storeId } from '../server.ts';
import type { SessionCache } from './session-cache.ts';
import type { SessionEntry } from './sessions.ts';

/** The working session of the folder that an MCP server's question is most likely for. */
export function likelyAsker(
  { sessions, store, pendingRequests }: SessionCache,
  pending: PendingRequest,
  except?: SessionEntry,
): { entry: SessionEntry; isCalling: boolean } | undefined {
  const mcp = mcpOf(pending);
  if (!mcp) return undefined;
  const prefix = `${mcp.server.replace(/[^\w-]/g, '_')}_`;
  const working = sessions.all.filter(
    ({ state, info, background }) =>
      state === 'working' && !background && folderKey(info.folder) === folderKey(mcp.folder),
  );
  const ranked = working
    .filter((each) => each !== except)
    .map((entry) => {
      const parts = store.transcript(storeId(entry.info.id)).turns.at(-1)?.parts ?? [];
      const calls = parts.flatMap((part) =>
        part.kind === 'tool' && part.status === 'running' && part.action === 'other' ? part : [],
      );
      // A script can call the server's tools too.
      const own = calls.filter(({ name, input }) => name.startsWith(prefix) || input.includes(mcp.server));
      const taken = pendingRequests
        .of(entry.info.id)
        .filter((each) => each.id !== pending.id && mcpOf(each)).length;
      return { entry, isCalling: own.length > 0, rank: own.length > taken ? 2 : Math.min(calls.length, 1) };
    });
  return ranked.toSorted((a, b) => b.rank - a.rank || b.entry.info.updatedAt - a.entry.info.updatedAt)[0];
}
