import { createInterface } from 'node:readline/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Reply } from '../model/reply.ts';
import type { PermissionRequest, QuestionRequest, Request } from '../model/request.ts';
import { indented, printProgress } from './output.ts';
import { choicesIn, optionsOf } from './requests.ts';

/** What was typed or pasted before a request showed must not answer it. */
const TYPED_AHEAD_MS = 150;

/** Asks the user at the terminal. Undefined if they leave it for later, or the signal says that it was answered elsewhere. */
export async function askAtTerminal(request: Request, signal: AbortSignal): Promise<Reply | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new AbortController();
  terminal.on('close', () => closed.abort());
  // A terminal in raw mode sends no signal for Ctrl+C.
  terminal.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  const over = AbortSignal.any([signal, closed.signal]);
  const ask = async (prompt: string) => (await terminal.question(prompt, { signal: over })).trim();
  try {
    await sleep(TYPED_AHEAD_MS, undefined, { signal: over });
    terminal.write(null, { ctrl: true, name: 'u' });
    return await (request.kind === 'permission' ? askPermission(request, ask) : askQuestions(request, ask));
  } catch (error) {
    if (!over.aborted) throw error;
    return undefined;
  } finally {
    terminal.close();
  }
}

type Ask = (prompt: string) => Promise<string>;

async function askPermission({ takesReason }: PermissionRequest, ask: Ask): Promise<Reply> {
  for (;;) {
    const key = (await ask(`Allow? [y]es, [n]o${takesReason ? ', no with a [r]eason' : ''}: `)).toLowerCase();
    if (key === 'y' || key === 'yes') return { kind: 'allow' };
    if (key === 'n' || key === 'no') return { kind: 'deny' };
    const reason = takesReason && key === 'r' && (await ask('Reason: '));
    if (reason) return { kind: 'deny', reason };
  }
}

async function askQuestions({ questions }: QuestionRequest, ask: Ask): Promise<Reply> {
  const answers: string[][] = [];
  for (const question of questions) {
    if (questions.length > 1) printProgress(indented([question.text, ...optionsOf(question)].join('\n')));
    let text = '';
    while (!text) text = await ask(`${question.multiple ? 'Numbers' : 'A number'}, or your own answer: `);
    answers.push(choicesIn(question, text));
  }
  return { kind: 'answer', answers };
}
