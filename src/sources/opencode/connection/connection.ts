import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { t } from '../../../common/l10n.ts';
import type { Generation, Server, SessionEvent } from '../server.ts';
import { type Endpoint, openServer, Unreachable, userErrorOf } from './endpoint.ts';

/** A burst of events would otherwise be handled in one go, while every other extension waits. */
const EVENTS_IN_A_ROW = 50;

/** One unbroken event stream. Whatever was known before it began has to be read again. */
export interface Connection {
  readonly endpoint: Endpoint;
  readonly server: Server;
  readonly version: string;
  readonly generation: Generation;
  readonly openedAt: number;
  readonly signal: AbortSignal;
  /** Delivers events until the stream breaks, and then says why it did. */
  follow(listener: (event: SessionEvent) => void): Promise<string>;
  close(): void;
}

/** Resolves once events flow, so that nothing which happens afterwards can be missed. */
export async function connect(
  endpoint: Endpoint,
  disposed: AbortSignal,
  open = openServer,
): Promise<Connection> {
  const closer = new AbortController();
  const signal = AbortSignal.any([closer.signal, disposed]);
  const opened = await open(endpoint, signal);

  // After a sleep or behind a proxy a dead stream can look open. Only its silence gives it away.
  let silentSeconds = 0;
  const watchdog = setInterval(() => {
    if (++silentSeconds > opened.server.heartbeatSeconds * 2) closer.abort('it fell silent');
  }, 1000);
  function close(): void {
    clearInterval(watchdog);
    closer.abort('it was closed');
  }

  const onActivity = () => {
    silentSeconds = 0;
  };
  const events = opened.server.events(onActivity)[Symbol.asyncIterator]();
  const first = await events.next().catch(() => undefined);
  if (!first || first.done) {
    close();
    throw new Unreachable(t`The OpenCode server at ${endpoint.url} sends no events.`, 'retry-connection');
  }

  async function follow(listener: (event: SessionEvent) => void): Promise<string> {
    let handled = 0;
    try {
      for (let next = await events.next(); !next.done && !signal.aborted; next = await events.next()) {
        if (next.value.type !== 'connected') listener(next.value);
        if (++handled % EVENTS_IN_A_ROW === 0) await yieldToOthers();
      }
      return closer.signal.reason ?? 'it ended';
    } catch (error) {
      return closer.signal.reason ?? userErrorOf(error).message;
    } finally {
      close();
    }
  }
  return { ...opened, endpoint, openedAt: Date.now(), signal, follow, close };
}
