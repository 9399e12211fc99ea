import type { Socket } from 'node:net';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { dialEngine } from '../platform/engine-socket.ts';
import { homePaths } from '../platform/home.ts';
import type { Release } from '../platform/release.ts';
import { isNewer, releaseAt } from '../platform/release.ts';
import type { Method, ParamsOf, ResultOf } from '../protocol/engine.ts';
import { ConnectionLost, EngineClosing, Rpc } from '../protocol/rpc.ts';
import { PROTOCOL_VERSION } from '../protocol/version.ts';
import type { Installation } from './launch.ts';
import { launchEngine, withoutTag } from './launch.ts';

/** Each is lost only to an engine that is ending, or to an older client that started its own first. */
const ATTEMPTS = 20;
const HELLO_MS = 30_000;

export interface ConnectOptions extends Installation {
  /** In place of a process of its own, and of the release that is installed at `root`. For tests. */
  readonly inProcess?: { readonly release: Release; start(): Promise<unknown> };
}

export interface Visit {
  readonly mayStart: boolean;
  /** An engine's language is fixed as it starts, so only another engine can speak another. */
  readonly insistsOnLanguage: boolean;
  readonly handlers: ConstructorParameters<typeof Rpc>[1];
  describeEditor(): Promise<ParamsOf<'join'>['editor']>;
}

/** Joins the engine, and first replaces one that is older. Undefined if none runs and none may be started. */
export async function connect(options: ConnectOptions, visit: Visit): Promise<Rpc | undefined> {
  const { home, root, env, language, inProcess } = options;
  let { mayStart } = visit;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const socket = await dialEngine(home);
    if (!socket && !mayStart) return undefined;
    if (!socket) {
      await (inProcess?.start() ?? launchEngine(options));
      continue;
    }
    const rpc = new Rpc(socket, visit.handlers);
    try {
      const hello = await greet(rpc, socket);
      const release = inProcess?.release ?? releaseAt(root);
      const speaksOther =
        visit.insistsOnLanguage && hello.language !== language && !isNewer(hello.release, release);
      if (isNewer(release, hello.release) || speaksOther) {
        mayStart = true;
        const { isPutOff } = await rpc.request<ResultOf<'shutdown'>>('shutdown', { reason: 'replaced' });
        if (!isPutOff) throw new EngineClosing();
      }
      await rpc.request('join', {
        protocol: PROTOCOL_VERSION,
        env: withoutTag(env),
        editor: await visit.describeEditor(),
      });
      return rpc;
    } catch (error) {
      if (!(error instanceof EngineClosing || error instanceof ConnectionLost)) {
        rpc.close();
        throw error;
      }
      await rpc.closed;
    }
  }
  throw new UserError(t`Patchbay’s engine ends as soon as it starts. Its log is ${homePaths(home).log}.`);
}

/** Asks an engine who it is. One that is frozen still takes connections. */
export async function greet(rpc: Rpc, socket: Socket): Promise<ResultOf<'hello'>> {
  const { promise, resolve, reject } = Promise.withResolvers<ResultOf<'hello'>>();
  socket.setTimeout(HELLO_MS, () =>
    reject(new UserError(t`Patchbay’s engine is running, but does not answer.`)),
  );
  rpc.request<ResultOf<'hello'>>('hello', {}).then(resolve, reject);
  return promise.finally(() => socket.setTimeout(0));
}

/** Calls that do no harm if an engine that died had already carried them out. */
const REPEATABLE =
  /^(?:task|folder|sources|editor|request)\.|^session\.(?:stop|rename|watch|unwatch|loadTurns|lastTurn)$|^changes\.(?:list|side|whenCurrent)$/;

/** Makes a call, and again to the next engine if this one did not get to it. */
export async function callEngine(
  connection: () => Promise<Rpc>,
  method: Method,
  params: object,
): Promise<unknown> {
  for (let attempt = 1; ; attempt++) {
    const rpc = await connection();
    try {
      return await rpc.request(method, params);
    } catch (error) {
      if (!(error instanceof EngineClosing || error instanceof ConnectionLost)) throw error;
      if (attempt === ATTEMPTS || (error instanceof ConnectionLost && !REPEATABLE.test(method)))
        throw new UserError(
          t`Patchbay’s engine ended before it answered. Check what was done before you try again.`,
          'show-log',
        );
      await rpc.closed;
    }
  }
}
