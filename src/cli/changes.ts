import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import type { Bytes } from '../changes/bytes.ts';
import { toBuffer, utf8 } from '../changes/bytes.ts';
import type { EngineClient } from '../client/engine-client.ts';
import { shortPath } from '../common/paths.ts';
import { caveatsIn, describeUndo, hasShortfall, shellRemark } from '../model/undo-text.ts';
import { findSession } from './ids.ts';
import type { ExitCode } from './output.ts';
import { EXIT, printProgress, printResult } from './output.ts';

/** Prints a session's own edits as a patch that `git apply` takes. */
export async function diff(client: EngineClient, given: string): Promise<void> {
  const session = await findSession(client, given);
  const sessionId = client.store.rootOf(session.id)?.id ?? session.id;
  const { comparisons, commandCount } = await client.call('changes.list', { sessionId });
  for (const { path, isLive } of comparisons) {
    const side = (which: 'before' | 'after') =>
      client.call('changes.side', { sessionId, path, side: which, isLive });
    const [before, after] = await Promise.all([side('before'), side('after')]);
    const patch = patchBetween(utf8(shortPath(session.folder, path).replaceAll('\\', '/')), before, after);
    // A pipe gets the files' own bytes, in whatever encoding they are.
    if (process.stdout.isTTY) printResult(toBuffer(patch).toString());
    else process.stdout.write(toBuffer(patch));
  }
  const unseen =
    client.store.summaries.get(sessionId)?.files.filter(({ state }) => state === 'unknown') ?? [];
  if (unseen.length > 0) printProgress(`Not shown: ${caveatsIn(session, unseen)}`);
  else if (comparisons.length === 0)
    printProgress(`It has no edits to show. ${shellRemark(commandCount)}`.trim());
}

function patchBetween(name: string, before?: Bytes, after?: Bytes): Bytes {
  const [from, to] = [
    before === undefined ? '/dev/null' : `a/${name}`,
    after === undefined ? '/dev/null' : `b/${name}`,
  ];
  if ([before, after].some((content) => content?.includes('\0')))
    return `Binary files ${from} and ${to} differ\n`;
  return createTwoFilesPatch(from, to, before ?? '', after ?? '', undefined, undefined, {
    context: 3,
    headerOptions: FILE_HEADERS_ONLY,
  });
}

export async function undo(client: EngineClient, given: string): Promise<ExitCode> {
  const session = await findSession(client, given);
  const report = await client.call('changes.undo', {
    sessionId: client.store.rootOf(session.id)?.id ?? session.id,
  });
  const isWhole = report.written.length > 0 && !hasShortfall(report);
  (isWhole ? printResult : printProgress)(describeUndo('undo', session, report));
  return isWhole ? EXIT.success : EXIT.failure;
}
