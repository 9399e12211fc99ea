import { greet } from '../client/connect.ts';
import { dialEngine } from '../platform/engine-socket.ts';
import type { ResultOf } from '../protocol/engine.ts';
import { ConnectionLost, EngineClosing, Rpc } from '../protocol/rpc.ts';
import type { ExitCode } from './output.ts';
import { EXIT, printJson, printProgress, printResult } from './output.ts';
import type { JsonOption } from './show.ts';

/** These neither start an engine nor replace one, and work with an engine of any release. */
async function visit<T>(
  home: string,
  use: (rpc: Rpc, hello: ResultOf<'hello'>) => Promise<T>,
): Promise<T | undefined> {
  const socket = await dialEngine(home);
  if (!socket) return undefined;
  const rpc = new Rpc(socket, { request() {} });
  try {
    return await use(rpc, await greet(rpc, socket));
  } catch (error) {
    if (!(error instanceof EngineClosing || error instanceof ConnectionLost)) throw error;
    return void (await rpc.closed);
  } finally {
    rpc.close();
  }
}

export async function engineStatus(home: string, { json }: JsonOption): Promise<ExitCode> {
  const hello = await visit(home, async (_, greeting) => greeting);
  if (json) printJson({ pid: hello?.pid ?? null, version: hello?.release.version ?? null, home });
  else if (hello)
    printResult(
      `Patchbay ${hello.release.version} is running as process ${hello.pid}. Its data is in ${home}`,
    );
  else printResult(`The engine is not running. Its data is in ${home}`);
  return hello ? EXIT.success : EXIT.failure;
}

export async function stopEngine(home: string): Promise<void> {
  const stopped = await visit(home, async (rpc) => {
    const result = await rpc.request<ResultOf<'shutdown'>>('shutdown', { reason: 'stopped' });
    await rpc.closed;
    return result;
  });
  if (!stopped) printProgress('The engine was not running.');
  else if (stopped.unfinishedTasks > 0)
    printProgress(
      `Unfinished tasks: ${stopped.unfinishedTasks}. Running turns go on, with no time limit, until the next command starts the engine. Stop the tasks first to end everything.`,
    );
}
