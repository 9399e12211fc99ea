import { createServer, type Socket } from 'node:net';
import { messageOf } from '../common/errors.ts';
import { lastEngineNumber, listenAlone } from '../platform/engine-socket.ts';
import type { Engine, EngineOptions } from './engine.ts';

const CLAIM_CHECK_MS = 2000;

/** Runs the engine of a home folder in this process. Undefined if another is running there. */
export async function serve(options: EngineOptions): Promise<Engine | undefined> {
  const { home, log } = options;
  const starting = Promise.withResolvers<Engine>();
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => sockets.delete(socket));
    void starting.promise.then((engine) => engine.accept(socket));
  });
  const number = await listenAlone(home, server);
  if (!number) return undefined;

  // The socket stays until all is on disk, so that no next engine starts earlier.
  function stopListening(): void {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
  try {
    // Of many engines that start at once, only the one that won loads the rest.
    const { Engine } = await import('./engine.ts');
    const engine = await Engine.start(options, stopListening);
    starting.resolve(engine);
    async function endIfSuperseded(): Promise<void> {
      if ((await lastEngineNumber(home)) !== number) await engine.close('replaced');
    }
    const checks = setInterval(
      () => endIfSuperseded().catch((error) => log.warn(messageOf(error))),
      CLAIM_CHECK_MS,
    );
    void engine.closed.then(() => clearInterval(checks));
    return engine;
  } catch (error) {
    stopListening();
    throw error;
  }
}
