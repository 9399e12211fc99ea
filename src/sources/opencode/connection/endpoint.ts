import * as z from 'zod/mini';
import { UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { Env } from '../../../platform/env.ts';
import { diagnostic } from '../diagnostic.ts';
import type { Server, Transport } from '../server.ts';
import { authorization } from './authorization.ts';
import { configErrorOf } from './config-error.ts';
import { generationOf } from './version.ts';

const PROBE_MS = 10_000;
/** No call waits for a model, but the first one in a folder waits for its plugins. */
const CALL_MS = 120_000;

export interface Endpoint {
  /** Patchbay's own 1.x server, the shared 2.x service, or a server that the user runs. */
  readonly kind: 'managed' | 'service' | 'url';
  readonly url: string;
  readonly password?: string;
  /** The environment that guards a session's shell, where the server as a whole is not Patchbay's to guard. */
  guardedEnv?(): Promise<Env>;
  /** When Patchbay's own server started. */
  readonly startedAt?: number;
  /** Ends Patchbay's own server now. */
  end?(): Promise<void>;
}

export class Unreachable extends UserError {}

const ConnectionReset = z.object({ cause: z.object({ code: z.literal('ECONNRESET') }) });
const Health = z.object({ version: z.string() });

/** Asks a server for its version and loads the adapter for it. Reading ends with the signal. */
export async function openServer(endpoint: Endpoint, signal: AbortSignal) {
  const version = await versionAt(endpoint, signal);
  const generation = generationOf(version, t`The server at ${endpoint.url}`, 'set-server-url');
  const { adapt } = await (generation === 1 ? import('../v1/adapter.ts') : import('../v2/adapter.ts'));
  const server: Server = adapt(transportTo(endpoint, signal));
  return { server, version, generation };
}

async function versionAt({ kind, url, password }: Endpoint, closed: AbortSignal): Promise<string> {
  const routes = { managed: ['global/health'], service: ['api/info'], url: ['global/health', 'api/info'] };
  for (const route of routes[kind]) {
    const signal = AbortSignal.any([closed, AbortSignal.timeout(PROBE_MS)]);
    const response = await get(`${url}/${route}`, { headers: authorization(password), signal }).catch(() => {
      throw unreachable(url);
    });
    // Each generation answers the other's route with its web page.
    const health = Health.safeParse(await response.json().catch(() => undefined));
    if (health.success) return health.data.version;
    if (response.status === 401) {
      const fault = password
        ? t`The OpenCode server at ${url} refused the password.`
        : t`The OpenCode server at ${url} needs a password.`;
      throw new UserError(fault, 'set-server-password');
    }
  }
  throw new UserError(t`What answers at ${url} is not an OpenCode 1.x or 2.x server.`, 'set-server-url');
}

/** A server that restarts on the same port resets the connections that were kept open for its predecessor. */
async function get(input: Parameters<typeof fetch>[0], init: RequestInit, tries = 3): Promise<Response> {
  try {
    return await fetch(input, init);
  } catch (error) {
    if (tries === 1 || !ConnectionReset.safeParse(error).success) throw error;
    return get(input, init, tries - 1);
  }
}

const unreachable = (url: string) =>
  new Unreachable(t`The OpenCode server at ${url} does not answer.`, 'retry-connection', 'diagnose');

function transportTo({ url, password }: Endpoint, closed: AbortSignal): Transport {
  return {
    baseUrl: url,
    headers: authorization(password),
    fetch(input, init) {
      const { method = 'GET', url: target } = input instanceof Request ? input : { ...init, url: `${input}` };
      // A command is left to finish when the stream breaks: giving up would not take it back.
      const limits = method === 'GET' ? [closed] : [];
      if (!new URL(target).pathname.endsWith('/event')) limits.push(AbortSignal.timeout(CALL_MS));
      const send = method === 'GET' ? get : fetch;
      return send(input, { ...init, signal: AbortSignal.any(limits) }).catch(() => {
        throw unreachable(url);
      });
    },
  };
}

/** The Problem behind whatever a client threw. */
export function userErrorOf(error: unknown): UserError {
  if (error instanceof UserError) return error;
  if (error instanceof Error && error.cause instanceof UserError) return error.cause;
  const configError = configErrorOf(error);
  if (configError) return configError;
  const cause = diagnostic(error instanceof Error ? error.message : `${JSON.stringify(error)}`);
  return new UserError(t`OpenCode failed: ${cause}`, 'show-log');
}
