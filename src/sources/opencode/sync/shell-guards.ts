import type { Env } from '../../../platform/env.ts';
import type { Connection } from '../connection/connection.ts';
import type { SessionEntry, Sessions } from './sessions.ts';

/** Guards the shell of each session whose level asks about commands. The service stores none of this. */
export class ShellGuards {
  readonly #connection: Connection;
  readonly #sessions: Sessions;
  readonly #guarded = new WeakSet<SessionEntry>();
  #env?: Env;

  constructor(connection: Connection, sessions: Sessions) {
    this.#connection = connection;
    this.#sessions = sessions;
  }

  /** Before each turn, because a terminal that opens the session puts its own environment in place. */
  async renew(entry: SessionEntry): Promise<void> {
    const { endpoint, server } = this.#connection;
    const access = this.#sessions.root(entry).info.mark?.access;
    if (!endpoint.guardedEnv || (access !== 'ask' && access !== 'edit')) return;
    this.#env ??= await endpoint.guardedEnv();
    await server.setEnvironment?.(entry.info, this.#env);
    this.#guarded.add(entry);
  }

  /** For a turn that began without Patchbay: a subagent's, or one that a restarted service took up. */
  async catchUp(entry: SessionEntry): Promise<void> {
    if (!this.#guarded.has(entry)) await this.renew(entry);
  }
}
