import { setMaxListeners } from 'node:events';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { t } from '../../common/l10n.ts';
import { parseJson } from '../../platform/json.ts';
import { readLines } from '../../platform/lines.ts';
import { argumentsFor } from './cli-arguments.ts';
import type { BridgeTransport, Fields } from './client.ts';
import { BridgeError, connectionLost, noAnswer, notRunning, refused } from './errors.ts';
import type { Machine } from './install-paths.ts';
import { Refusal } from './protocol.ts';

const EXIT = { ok: 0, noBridge: 2, interrupted: 130 };

interface Ended {
  readonly exitCode?: number;
  readonly stderr: string;
  readonly timedOut: boolean;
  readonly isTerminated: boolean;
  readonly isCanceled: boolean;
  /** Set when the program could not be started. */
  readonly code?: string;
}

/** The `hrack` command. Each call, and each open watch, is a process. */
export class CliTransport implements BridgeTransport {
  readonly kind = 'cli';
  readonly place: string;
  readonly #env: Machine['env'];
  readonly #closed = new AbortController();

  constructor(place: string, machine: Machine) {
    this.place = place;
    // The extension host passes this on, and it would turn HRack's executable into plain Node.
    this.#env = { ...machine.env, ELECTRON_RUN_AS_NODE: undefined };
    setMaxListeners(0, this.#closed.signal);
  }

  async call(method: string, params: Fields, timeout: number): Promise<unknown> {
    const args = argumentsFor(this.place, method, params);
    const ended = await execa(this.place, args, { ...this.#options(this.#closed.signal), timeout });
    const value = parseJson(ended.stdout);
    if (ended.exitCode !== EXIT.ok || !ended.stdout.trim()) throw this.#failureOf(ended, value);
    return value;
  }

  /** The CLI prints no acknowledgement, so a refusal can only come out of the events. */
  async watch(sessionId: string, signal: AbortSignal): Promise<AsyncIterable<unknown>> {
    const args = argumentsFor(this.place, 'session.watch', { sessionId });
    const options = this.#options(AbortSignal.any([signal, this.#closed.signal]));
    const child = execa(this.place, args, { ...options, buffer: { stdout: false } });
    return this.#eventsIn(child.stdout, child);
  }

  close(): void {
    this.#closed.abort();
  }

  #options(cancelSignal: AbortSignal) {
    const cwd = dirname(this.place);
    const env = this.#env;
    return {
      cwd,
      env,
      extendEnv: false,
      stdin: 'ignore',
      reject: false,
      killDescendants: true,
      cancelSignal,
    } as const;
  }

  async *#eventsIn(stdout: AsyncIterable<Uint8Array>, exit: Promise<Ended>): AsyncGenerator<unknown> {
    // An event takes one line. A refusal is indented over several, starting with a lone brace.
    let refusal = '';
    for await (const line of readLines(stdout)) {
      if (refusal || line.text === '{') refusal += line.text;
      else if (line.cut !== 'unfinished') yield parseJson(line.text);
    }
    const ended = await exit;
    if (ended.exitCode !== EXIT.ok && !wasInterrupted(ended))
      throw this.#failureOf(ended, parseJson(refusal));
  }

  /** Never execa's own message, which repeats the arguments and so the user's text. */
  #failureOf(ended: Ended, printed: unknown): BridgeError {
    const refusal = Refusal.safeParse(printed).data;
    if (refusal) return refused(refusal.error);
    if (ended.timedOut) return noAnswer();
    if (wasInterrupted(ended)) return connectionLost();
    if (ended.exitCode === EXIT.noBridge)
      return /not running/i.test(ended.stderr) ? notRunning() : connectionLost();
    const said = ended.stderr.trim().split('\n')[0]?.slice(0, 200) || t`no output`;
    const what = ended.code ? t`could not start (${ended.code})` : t`exited with ${ended.exitCode} (${said})`;
    const message = t`${this.place} ${what}. Patchbay needs the executable of HRack 0.3.4 or later.`;
    return new BridgeError('bad-executable', message, 'set-hrack-path');
  }
}

const wasInterrupted = (ended: Ended): boolean =>
  ended.exitCode === EXIT.interrupted || ended.isTerminated || ended.isCanceled;
