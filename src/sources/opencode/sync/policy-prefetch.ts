import type { Policy } from '../../../access/level-rules.ts';
import { withLinks } from '../../../access/symlinks.ts';
import { realFolder } from '../real-folder.ts';
import type { Server } from '../server.ts';
import type { Reader } from './reader.ts';
import type { SessionEntry } from './sessions.ts';
import type { ShellGuards } from './shell-guards.ts';

/** What was read while the user typed serves the message that follows this soon. */
const FRESH_MS = 4000;

/** The user's rules, read ahead of a turn. Each reading serves one turn. */
export class PolicyPrefetch {
  readonly #server: Server;
  readonly #reader: Reader;
  readonly #guards: ShellGuards;
  /** By a session's id, or by the folder for a session that is yet to be made. */
  readonly #readings = new Map<string, { policy: Promise<Policy>; at: number }>();

  constructor(server: Server, reader: Reader, guards: ShellGuards) {
    this.#server = server;
    this.#reader = reader;
    this.#guards = guards;
  }

  readAhead(subject: SessionEntry | string): void {
    if (this.#ageOf(subject) > FRESH_MS / 2) this.hold(subject, this.#read(subject));
  }

  hold(subject: SessionEntry | string, policy: Promise<Policy>): void {
    for (const key of this.#readings.keys()) if (this.#ageOf(key) > FRESH_MS) this.#readings.delete(key);
    this.#readings.set(keyOf(subject), { policy, at: Date.now() });
    policy.catch(() => this.#readings.delete(keyOf(subject)));
  }

  take(subject: SessionEntry | string): Promise<Policy> {
    const fresh = this.#ageOf(subject) < FRESH_MS ? this.#readings.get(keyOf(subject))?.policy : undefined;
    this.#readings.delete(keyOf(subject));
    return fresh ?? this.#read(subject);
  }

  #ageOf(subject: SessionEntry | string): number {
    return Date.now() - (this.#readings.get(keyOf(subject))?.at ?? 0);
  }

  /** Of a session it also guards the shell, and learns the last turn to tell the next one from it. */
  async #read(subject: SessionEntry | string): Promise<Policy> {
    if (typeof subject === 'string') return withLinks(this.#server.policy(subject), subject);
    const { id, folder } = subject.info;
    await realFolder(folder);
    const [policy] = await Promise.all([
      this.#read(folder),
      this.#reader.read(id),
      this.#reader.fetch(id),
      this.#guards.renew(subject),
    ]);
    return policy;
  }
}

const keyOf = (subject: SessionEntry | string) => (typeof subject === 'string' ? subject : subject.info.id);
