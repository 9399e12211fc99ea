import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../src/common/errors.ts';
import type { Tool } from '../../../src/sources/hrack/protocol.ts';
import { callsOf, type ScriptedCall, type Step, scriptIn, textOf } from '../script.ts';
import { Conversation, randomId } from './conversation.ts';
import type { Gates } from './gates.ts';
import { patternOf, permissionsFor, runTool } from './tools.ts';

export interface Behaviour {
  /** Supplies the steps for a prompt that holds no script. */
  improvise?(prompt: string): Step[];
  /** Supplies what a shell command printed. */
  outputOf?(command: string): string | undefined;
  /** Skips the scripts' `delay`. */
  instant?: boolean;
}

export type Decision = 'allow' | 'always' | 'deny' | string[][];

interface Asker {
  readonly call: ScriptedCall;
  readonly callId: string;
  readonly conversation: Conversation;
}

export interface Pending extends Asker {
  readonly id: string;
  readonly kind: 'permission' | 'question';
  readonly summary: string;
  readonly decide: (decision: Decision) => void;
}

export class ModelError extends Error {}
class Refusal extends Error {}

const NEVER = new Promise<never>(() => {});
const ABORTED_COMMAND = '(no output)\n\n<shell_metadata>\nUser aborted the command\n</shell_metadata>';

/** OpenCode with the scripted model, as far as HRack can see it. */
export class Agent {
  /** Setting it is `/new` or `/sessions` in the terminal. */
  conversation = new Conversation();
  /** The calls that ran, in order. */
  readonly ran: ScriptedCall[] = [];
  pending: Pending[] = [];
  readonly #folder: string;
  readonly #gates: Gates;
  readonly #behaviour: Behaviour;
  readonly #changed: (decision?: Decision) => void;
  readonly #remembered = new Set<string>();
  #escape = Promise.withResolvers<'escaped'>();
  #open = new Set<Tool>();

  constructor(folder: string, gates: Gates, behaviour: Behaviour, changed: (decision?: Decision) => void) {
    this.#folder = folder;
    this.#gates = gates;
    this.#behaviour = behaviour;
    this.#changed = changed;
  }

  async answer(prompt: string): Promise<void> {
    this.#escape = Promise.withResolvers();
    this.conversation.beginTurn();
    await Promise.race([this.#play(this.#stepsFor(prompt), this.conversation), this.#escape.promise]);
  }

  /** What shell mode does with a text: no model, and no request. */
  runInShell(command: string): void {
    const callId = randomId('').slice(1, 27).toUpperCase();
    this.conversation.beginTurn();
    this.conversation.addTool({ name: 'bash', callId, input: { command }, output: '' });
    this.ran.push({ tool: 'bash', args: { command } });
  }

  /** Esc in the terminal, after this much text has streamed. */
  interrupt(streamed = '', isSavedLate = true): void {
    this.conversation.addText(streamed, isSavedLate);
    for (const tool of this.#open) {
      const isAsking = this.pending.some(({ callId }) => callId === tool.callId);
      if (tool.name === 'bash' && !isAsking) tool.output = ABORTED_COMMAND;
      else tool.error = tool.name === 'task' ? 'Task cancelled' : 'Tool execution aborted';
    }
    this.#open = new Set();
    this.pending = [];
    this.#escape.resolve('escaped');
  }

  /** One denied permission takes all the others with it. */
  decide(request: Pending, decision: Decision): void {
    const isSwept = (other: Pending) =>
      decision === 'deny' && other.kind === 'permission' && other.kind === request.kind;
    const decided = this.pending.filter((other) => other === request || isSwept(other));
    this.pending = this.pending.filter((other) => !decided.includes(other));
    for (const { decide } of decided) decide(decision);
    this.#changed(decision);
  }

  #stepsFor(prompt: string): Step[] {
    return scriptIn(prompt) ?? this.#behaviour.improvise?.(prompt) ?? [];
  }

  /** Resolves to the last text. */
  async #play(steps: Step[], conversation: Conversation): Promise<string> {
    for (const step of [...steps, { text: 'ok' }]) {
      await this.#unlessEscaped(this.#stream(step));
      conversation.addText(textOf(step));
      const calls = callsOf(step);
      if (calls.length === 0) return textOf(step);
      const mayGoOn = await Promise.all(calls.map((call) => this.#call(call, conversation)));
      if (mayGoOn.includes(false)) break;
    }
    return '';
  }

  async #stream(step: Step): Promise<void> {
    // OpenCode retries these for as long as it takes.
    if (step.hang || step.status === 429 || (step.status ?? 0) >= 500) await NEVER;
    if (step.status) throw new ModelError(step.text);
    const chunks = step.chunk ? Math.ceil(textOf(step).length / step.chunk) : 1;
    if (step.delay && !this.#behaviour.instant) await sleep(step.delay * chunks, undefined, { ref: false });
    if (step.holdUntil) await this.#gates.waitFor(step.holdUntil);
    await this.#gates.pass('model');
  }

  /** Resolves to false if the user refused it, which ends the turn. */
  async #call(call: ScriptedCall, conversation: Conversation): Promise<boolean> {
    const tool: Tool = { name: call.tool, callId: randomId('call'), input: call.args ?? {} };
    conversation.addTool(tool);
    this.#open.add(tool);
    try {
      tool.output = await this.#run({ call, callId: tool.callId, conversation });
      return true;
    } catch (error) {
      tool.error = messageOf(error);
      return !(error instanceof Refusal);
    } finally {
      this.#open.delete(tool);
    }
  }

  async #run(asker: Asker): Promise<string> {
    const { call } = asker;
    if (call.tool === 'question') return this.#askQuestions(asker);
    if (call.tool === 'task') {
      const child = new Conversation();
      const result = await this.#play(this.#stepsFor(String(call.args?.prompt)), child);
      return `<task id="${child.id}" state="completed">\n<task_result>\n${result}\n</task_result>\n</task>`;
    }
    for (const permission of permissionsFor(call, this.#folder)) {
      if (this.#remembered.has(patternOf(permission, call))) continue;
      const decision = await this.#ask('permission', permission, asker);
      if (decision === 'deny')
        throw new Refusal('The user rejected permission to use this specific tool call.');
      if (decision === 'always') this.#remembered.add(patternOf(permission, call));
    }
    await this.#unlessEscaped(this.#gates.pass('tool'));
    this.ran.push(call);
    const printed = call.tool === 'bash' ? this.#behaviour.outputOf?.(String(call.args?.command)) : undefined;
    return printed ?? runTool(call, this.#folder);
  }

  async #askQuestions(asker: Asker): Promise<string> {
    const questions = asker.call.args?.questions as { header: string; question: string }[];
    const answers = await this.#ask('question', questions[0]?.header ?? '', asker);
    if (!Array.isArray(answers)) throw new Refusal('The user dismissed this question');
    const given = questions.map(
      ({ question }, at) => `"${question}"="${answers[at]?.join(', ') || 'Unanswered'}"`,
    );
    return `User has answered your questions: ${given.join(', ')}. You can now continue with the user's answers in mind.`;
  }

  #ask(kind: Pending['kind'], summary: string, asker: Asker): Promise<Decision> {
    const native = kind === 'permission' ? `approval:${randomId('per')}` : `input:${randomId('que')}`;
    return new Promise((decide) => {
      this.pending.push({
        id: `opencode:${asker.conversation.id}:${native}`,
        kind,
        summary,
        ...asker,
        decide,
      });
      this.#changed();
    });
  }

  /** Never settles after Esc, which abandons the rest of the script. */
  async #unlessEscaped(work: Promise<void>): Promise<void> {
    if ((await Promise.race([this.#escape.promise, work])) === 'escaped') await NEVER;
  }
}
