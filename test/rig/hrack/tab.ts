import { randomUUID } from 'node:crypto';
import { setImmediate as nextTick } from 'node:timers/promises';
import type { Delta, Runtime, TabInfo } from '../../../src/sources/hrack/protocol.ts';
import { Agent, type Behaviour, type Decision, ModelError, type Pending } from './agent.ts';
import type { Gates } from './gates.ts';
import { Watch, type Watcher } from './watch.ts';

export interface Installation {
  readonly installationId: string;
  readonly runtime: Runtime;
}

export interface TabOptions {
  folder: string;
  name?: string;
  /** Tabs opened by hand have neither of these in the list. */
  model?: string;
  mode?: string;
  installation?: Installation;
  /** `done` is a tab that has had a turn and then started a new conversation. */
  status?: 'idle' | 'done';
}

/** One tab. `type`, `answer`, `pressEscape` and `close` are what a person does in its terminal. */
export class Tab {
  readonly sessionId = randomUUID();
  readonly terminalId = randomUUID();
  readonly folder: string;
  readonly model: string | undefined;
  readonly installation: Installation;
  readonly agent: Agent;
  readonly watches = new Set<Watch>();
  /** Every prompt that reached the model. */
  readonly prompts: string[] = [];
  name: string;
  mode: string | undefined;
  failure: string | undefined;
  cachedTurn: Delta | undefined;
  isControlled = true;
  takesInput = true;
  /** Set by `!` in the terminal, until the next text is submitted. */
  isInShellMode = false;
  /** A denial can end a turn with or without a moment of `working`, which a watch must see to report the end. */
  worksAfterDenial = false;
  readonly #gates: Gates;
  readonly #closed: () => void;
  #status: TabInfo['status'];
  #typed = '';
  #submitted: string[] = [];

  constructor(
    options: TabOptions & { installation: Installation },
    gates: Gates,
    behaviour: Behaviour,
    closed: () => void,
  ) {
    this.folder = options.folder;
    this.name = options.name ?? 'OpenCode';
    this.model = options.model;
    this.mode = options.mode;
    this.installation = options.installation;
    this.#status = options.status ?? 'idle';
    this.#gates = gates;
    this.#closed = closed;
    this.agent = new Agent(this.folder, gates, behaviour, (decision) => {
      if (decision !== 'deny' || this.request || this.worksAfterDenial) this.changed();
    });
  }

  get status(): TabInfo['status'] {
    return this.request ? 'needs-you' : this.#status;
  }

  /** The request that HRack reports: permissions come before questions. */
  get request(): Pending | undefined {
    return this.agent.pending.find(({ kind }) => kind === 'permission') ?? this.agent.pending[0];
  }

  /** HRack types blindly, so a terminal that is not ready, or that offers to complete a name, swallows it. */
  receive(text: string): void {
    if (this.takesInput && !/(^|\s)@\S*$/.test(text)) void this.type(text);
  }

  /** Resolves when the turn ends. Texts typed before one is submitted fuse. */
  async type(text: string): Promise<void> {
    this.#typed += text;
    await nextTick();
    await this.#gates.pass('submit');
    const prompt = this.#typed;
    this.#typed = '';
    if (prompt === 'exit') return this.close();
    if (prompt && this.#submitted.push(prompt) === 1) await this.#work();
  }

  answer(decision: Decision): void {
    if (!this.request) throw new Error(`The tab "${this.name}" is not asking anything.`);
    this.agent.decide(this.request, decision);
  }

  pressEscape(streamed?: string, isSavedLate?: boolean): void {
    this.agent.interrupt(streamed, isSavedLate);
  }

  close(): void {
    this.#closed();
    const watches = [...this.watches];
    this.watches.clear();
    setImmediate(() => {
      for (const watch of watches) watch.end();
    });
  }

  /** Five minutes pass with no sign of life from a working tab, not even its spinner. */
  fallSilent(): void {
    this.#setStatus('idle');
  }

  /** Returns the function that ends the watch. */
  watch(watcher: Watcher): () => void {
    const watch = new Watch(this, watcher);
    this.watches.add(watch);
    return () => void this.watches.delete(watch);
  }

  /** Writes a line to every watch. */
  inject(line: string): void {
    for (const { watcher } of this.watches) watcher.raw?.(line);
  }

  /** Tells the watches to look again. */
  changed(): void {
    for (const watch of this.watches) watch.changed();
  }

  async #work(): Promise<void> {
    await this.#gates.pass('status');
    this.#setStatus('working');
    try {
      for (const prompt of this.#submitted) {
        if (this.isInShellMode) {
          this.isInShellMode = false;
          this.agent.runInShell(prompt);
          continue;
        }
        this.prompts.push(prompt);
        await this.agent.answer(prompt);
      }
      this.#setStatus('done');
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      this.failure = error.message;
      for (let told = 0; told < 3; told++) this.#setStatus('error');
    } finally {
      this.#submitted = [];
    }
  }

  #setStatus(status: TabInfo['status']): void {
    this.#status = status;
    this.changed();
  }
}
