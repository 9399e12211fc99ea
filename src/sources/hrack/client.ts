import * as z from 'zod/mini';
import { t } from '../../common/l10n.ts';
import { BridgeError, unreadable } from './errors.ts';
import {
  type Method,
  type MethodResult,
  type Params,
  PROTOCOL_VERSION,
  RESULTS,
  WatchEvent,
} from './protocol.ts';

export type Fields = Readonly<Record<string, string | boolean | undefined>>;

/** Carries calls to HRack and brings back unchecked values. Fails with a BridgeError. */
export interface BridgeTransport {
  readonly kind: 'socket' | 'cli';
  /** The socket or the executable. */
  readonly place: string;
  /** A `timeout` of 0 waits for ever. */
  call(method: Method, params: Fields, timeout: number): Promise<unknown>;
  /** Resolves once the watch is open. Its events end with the tab, with HRack, or on `signal`. */
  watch(sessionId: string, signal: AbortSignal): Promise<AsyncIterable<unknown>>;
  close(): void;
}

/** An event that cannot be read is passed on as its error, because the next one may be fine. */
export type Watch = AsyncIterable<WatchEvent | BridgeError>;

const DEFAULT_TIMEOUT = 30_000;
/** Above HRack's own deadlines, so that its more exact message wins. */
const TIMEOUTS: Partial<Record<Method, number>> = {
  'opencode.models': 60_000,
  'opencode.create': 120_000,
  'session.wait': 0,
};

/** HRack's bridge, typed and checked, over either transport. */
export class Client {
  readonly transport: BridgeTransport;

  constructor(transport: BridgeTransport) {
    this.transport = transport;
  }

  async call<M extends Method>(
    method: M,
    params: Params[M],
    timeout = TIMEOUTS[method] ?? DEFAULT_TIMEOUT,
  ): Promise<MethodResult<M>> {
    const value = await this.transport.call(method, params, timeout);
    const result = z.safeParse(RESULTS[method], value);
    if (!result.success) throw whyUnreadable(value);
    return result.data as MethodResult<M>;
  }

  async watch(sessionId: string, signal: AbortSignal): Promise<Watch> {
    return checked(await this.transport.watch(sessionId, signal));
  }
}

async function* checked(events: AsyncIterable<unknown>): Watch {
  for await (const value of events) yield WatchEvent.safeParse(value).data ?? whyUnreadable(value);
}

const Versioned = z.object({ v: z.number() });

function whyUnreadable(value: unknown): BridgeError {
  const version = Versioned.safeParse(value).data?.v ?? PROTOCOL_VERSION;
  if (version === PROTOCOL_VERSION) return unreadable();
  return new BridgeError(
    'unreadable',
    t`HRack speaks version ${version} of its bridge protocol and Patchbay knows only version ${PROTOCOL_VERSION}. Update Patchbay; until then, answer requests in HRack.`,
    'diagnose',
  );
}
