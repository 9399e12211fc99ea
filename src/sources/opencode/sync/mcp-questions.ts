import { folderKey } from '../../../common/paths.ts';
import { type Ask, mcpOf, storeId } from '../server.ts';
import type { Known } from './session-cache.ts';
import type { Tracked } from './sessions.ts';

/** The working session of the folder that an MCP server's question is most likely for. */
export function likelyAsker(
  { sessions, store, asks }: Known,
  ask: Ask,
  except?: Tracked,
): { tracked: Tracked; isCalling: boolean } | undefined {
  const mcp = mcpOf(ask);
  if (!mcp) return undefined;
  const prefix = `${mcp.server.replace(/[^\w-]/g, '_')}_`;
  const working = sessions.all.filter(
    ({ state, info, background }) =>
      state === 'working' && !background && folderKey(info.folder) === folderKey(mcp.folder),
  );
  const ranked = working
    .filter((each) => each !== except)
    .map((tracked) => {
      const parts = store.transcript(storeId(tracked.info.id)).turns.at(-1)?.parts ?? [];
      const calls = parts.flatMap((part) =>
        part.kind === 'tool' && part.status === 'running' && part.action === 'other' ? part : [],
      );
      // A script can call the server's tools too.
      const own = calls.filter(({ name, input }) => name.startsWith(prefix) || input.includes(mcp.server));
      const taken = asks.of(tracked.info.id).filter((each) => each.id !== ask.id && mcpOf(each)).length;
      return { tracked, isCalling: own.length > 0, rank: own.length > taken ? 2 : Math.min(calls.length, 1) };
    });
  return ranked.toSorted((a, b) => b.rank - a.rank || b.tracked.info.updatedAt - a.tracked.info.updatedAt)[0];
}
