import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../src/core/problem.ts';
import type { Tool } from '../../../src/sources/hrack/protocol.ts';
import { callsOf, type ScriptedCall, type Step, scriptIn, textOf } from '../script.ts';
import { Conversation } from './conversation.ts';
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

export interface Pending {
  readonly id: string;
  readonly kind: 'permission' | 'question';
  readonly summary: string;
  readonly call: ScriptedCall;
  readonly callId: string;
  readonly decide: (decision: Decision) => void;
}

export class ModelError extends Error {}
class Refusal extends Error {}

const NEVER = new Promise<never>(() => {});
const randomId = (prefix: string) => `${prefix}_${randomUUID().replaceAll('-', '')}`;

/** OpenCode with the scripted model, as far as HRack can see it. */
export class Agent {
  readonly conversation = new Conversation();
  readonly nativeId = randomId('ses');
  /** The calls that ran, in order. */
  readonly ran: ScriptedCall[] = [];
  pending: Pending[] = [];
  readonly #folder: string;
  readonly #gates: Gates;
  readonly #behaviour: Behaviour;
  readonly #changed: () => void;
  readonly #remembered = new Set<string>();
  #escape = Promise.withResolvers<'escaped'>();
  #open = new Set<Tool>();

  constructor(folder: string, gates: Gates, behaviour: Behaviour, changed: () => void) {
    this.#folder = folder;
    this.#gates = gates;
    this.#behaviour = behaviour;
    this.#changed = changed;
  }

  async answer(prompt: string): Promise<void> {
    this.#escape = Promise.withResolvers();
    this.conversation.beginTurn();
    const steps = scriptIn(prompt) ?? this.#behaviour.improvise?.(prompt) ?? [];
    try {
      await Promise.race([this.#play(steps, this.conversation), this.#escape.promise]);
    } finally {
      this.conversation.isRunning = false;
    }
  }

  /** Esc in the terminal, after this much text has streamed. */
  interrupt(streamed = ''): void {
    this.conversation.addText(streamed, true);
    for (const tool of this.#open) tool.error = 'Tool execution aborted';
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
    this.#changed();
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
      tool.output = await this.#run(call, tool.callId);
      return true;
    } catch (error) {
      tool.error = messageOf(error);
      return !(error instanceof Refusal);
    } finally {
      this.#open.delete(tool);
    }
  }

  async #run(call: ScriptedCall, callId: string): Promise<string> {
    if (call.tool === 'question') return this.#askQuestions(call, callId);
    if (call.tool === 'task') {
      const result = await this.#play(scriptIn(String(call.args?.prompt)) ?? [], new Conversation());
      return `<task id="${randomId('ses')}" state="completed">\n<task_result>\n${result}\n</task_result>\n</task>`;
    }
    for (const permission of permissionsFor(call, this.#folder)) {
      if (this.#remembered.has(patternOf(permission, call))) continue;
      const decision = await this.#ask('permission', permission, call, callId);
      if (decision === 'deny')
        throw new Refusal('The user rejected permission to use this specific tool call.');
      if (decision === 'always') this.#remembered.add(patternOf(permission, call));
    }
    await this.#unlessEscaped(this.#gates.pass('tool'));
    this.ran.push(call);
    const printed = call.tool === 'bash' ? this.#behaviour.outputOf?.(String(call.args?.command)) : undefined;
    return printed ?? runTool(call, this.#folder);
  }

  async #askQuestions(call: ScriptedCall, callId: string): Promise<string> {
    const questions = call.args?.questions as { header: string; question: string }[];
    const answers = await this.#ask('question', questions[0]?.header ?? '', call, callId);
    if (!Array.isArray(answers)) throw new Refusal('The user dismissed this question');
    const given = questions.map(
      ({ question }, at) => `"${question}"="${answers[at]?.join(', ') || 'Unanswered'}"`,
    );
    return `User has answered your questions: ${given.join(', ')}. You can now continue with the user's answers in mind.`;
  }

  #ask(kind: Pending['kind'], summary: string, call: ScriptedCall, callId: string): Promise<Decision> {
    const native = kind === 'permission' ? `approval:${randomId('per')}` : `input:${randomId('que')}`;
    return new Promise((decide) => {
      this.pending.push({ id: `opencode:${this.nativeId}:${native}`, kind, summary, call, callId, decide });
      this.#changed();
    });
  }

  /** Never settles after Esc, which abandons the rest of the script. */
  async #unlessEscaped(work: Promise<void>): Promise<void> {
    if ((await Promise.race([this.#escape.promise, work])) === 'escaped') await NEVER;
  }
}
