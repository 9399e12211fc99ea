import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { callsOf, type Step, scriptIn, textOf } from './script.ts';

interface ChatMessage {
  role: string;
  content?: string | { type: string; text?: string }[];
}

interface ChatRequest {
  model: string;
  reasoning_effort?: string;
  messages: ChatMessage[];
  tools?: { function: { name: string } }[];
}

export interface ModelRequest {
  at: number;
  model: string;
  effort?: string;
  prompt: string;
  images: number;
  tools: string[];
  /** What the tools of this turn have returned so far. */
  results: string[];
  /** The reminders in the whole conversation, which nobody typed. */
  reminders: string[];
}

/** An OpenAI-compatible model on loopback. `improvise` supplies the steps for a prompt that carries no script. */
export async function startModel(improvise: (request: ModelRequest) => Step[] = () => []) {
  const requests: ModelRequest[] = [];
  const holds = new Map<string, PromiseWithResolvers<void>>();

  const overrides: Step[] = [];
  let summary: string | undefined;
  let onChunk = (_text: string): unknown => undefined;

  function hold(name: string) {
    const held = holds.get(name) ?? Promise.withResolvers<void>();
    holds.set(name, held);
    return held;
  }

  function stepFor({ model, reasoning_effort, messages, tools }: ChatRequest): Step {
    // Both generations ask for a summary with these headings.
    if (summary && contentOf(messages.at(-1)).includes('## Objective\n- [')) return { text: summary };
    if (!tools?.length) return { text: 'Scripted title' };
    const start = messages.findLastIndex(
      (each) => each.role === 'user' && !contentOf(each).startsWith('<system'),
    );
    const turn = messages.slice(start);
    const request = {
      at: Date.now(),
      model,
      effort: reasoning_effort,
      prompt: contentOf(turn[0]),
      images: [turn[0]?.content]
        .flat()
        .filter((part) => typeof part === 'object' && part?.type === 'image_url').length,
      tools: tools.map((tool) => tool.function.name),
      results: turn.filter((message) => message.role === 'tool').map(contentOf),
      reminders: messages.map(contentOf).filter((text) => text.startsWith('<system-reminder>')),
    };
    requests.push(request);
    const answered = turn.filter((message) => message.role === 'assistant').length;
    return overrides.shift() ?? (scriptIn(request.prompt) ?? improvise(request))[answered] ?? { text: 'ok' };
  }

  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return void response.end('{"data":[]}');
    try {
      const step = stepFor((await json(request)) as ChatRequest);
      if (step.status) return fail(response, step);
      await streamText(response, step, onChunk);
      if (step.holdUntil) await hold(step.holdUntil).promise;
      if (!step.hang) finish(response, step);
    } catch (error) {
      fail(response, { status: 400, text: `Bad script: ${error}` });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    /** Hears of each piece of text as it leaves. */
    onChunk(listener: typeof onChunk): void {
      onChunk = listener;
    },
    /** Answers the next requests with these steps, whatever their scripts say. */
    answerNext: (...steps: Step[]) => void overrides.splice(0, overrides.length, ...steps),
    summarizeAs(text: string): void {
      summary = text;
    },
    release: (name: string) => hold(name).resolve(),
    stop: () => void server.close().closeAllConnections(),
  };
}

function contentOf(message: ChatMessage | undefined): string {
  const content = message?.content ?? '';
  return typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('\n');
}

function fail(response: ServerResponse, { status = 500, headers, text = 'Scripted failure' }: Step): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ error: { message: text } }));
}

function sendChunk(response: ServerResponse, delta: object, finishReason?: string): void {
  const usage = finishReason && { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };
  const choices = [{ index: 0, delta, finish_reason: finishReason ?? null }];
  const chunk = {
    id: 'scripted',
    object: 'chat.completion.chunk',
    created: 0,
    model: 'scripted',
    choices,
    usage,
  };
  response.write(`data: ${JSON.stringify(chunk)}\n\n`);
}

async function streamText(
  response: ServerResponse,
  step: Step,
  onChunk: (text: string) => unknown,
): Promise<void> {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  sendChunk(response, { role: 'assistant' });
  if (step.reasoning) sendChunk(response, { reasoning_content: step.reasoning });
  const characters = [...textOf(step)];
  const size = step.chunk ?? 64;
  for (let at = 0; at < characters.length && !response.destroyed; at += size) {
    const content = characters.slice(at, at + size).join('');
    sendChunk(response, { content });
    onChunk(content);
    if (step.delay) await sleep(step.delay);
  }
}

function finish(response: ServerResponse, step: Step): void {
  const calls = callsOf(step);
  for (const [index, { tool, args = {} }] of calls.entries()) {
    const call = { name: tool, arguments: JSON.stringify(args) };
    sendChunk(response, {
      tool_calls: [{ index, id: `call_${randomUUID()}`, type: 'function', function: call }],
    });
  }
  sendChunk(response, {}, step.finish ?? (calls.length > 0 ? 'tool_calls' : 'stop'));
  response.end('data: [DONE]\n\n');
}
