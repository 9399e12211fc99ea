import type * as Wire from '@opencode-ai/sdk/v2/client';
import * as z from 'zod/mini';
import type { Subject } from '../../../model/request.ts';
import type { Part, ToolCall } from '../../../model/turn.ts';
import { resultInfoOf } from '../../edits.ts';
import { advanceCall, beginCall, commandSubject, fileSubject } from '../../tool-call.ts';
import { withoutDefault } from '../choice.ts';
import { DENIED, endingOfFinish, failure, STOPPED } from '../endings.ts';
import { denialsIn, noticeAside, noticeIn } from '../metadata.ts';
import { COMPACTING } from '../notice-texts.ts';
import {
  COMPACT,
  type Ending,
  type Message,
  type PendingRequest,
  type SessionInfo,
  storeId,
} from '../server.ts';
import { markIn } from '../session-mark.ts';
import { usageOf } from '../usage.ts';

const text = z.catch(z.optional(z.string()), undefined);
const ToolMetadata = z.object({
  output: text,
  diff: text,
  sessionId: text,
  exists: z.catch(z.optional(z.boolean()), undefined),
  exit: z.catch(z.optional(z.number()), undefined),
});
const Backgrounded = z.object({
  state: z.object({ metadata: z.object({ background: z.literal(true), sessionId: z.string() }) }),
});
const AskMetadata = z.object({
  command: text,
  filepath: text,
  diff: text,
  files: z.catch(
    z.optional(z.array(z.object({ filePath: z.string(), movePath: text, type: text, patch: text }))),
    undefined,
  ),
});

/** A server that Patchbay could not give its own shell hands this to every command. */
const SERVER_PASSWORD = /(OPENCODE_SERVER_PASSWORD=)\S+/g;
const SUBAGENT_REPORT = /^<task id="(\w+)" state=/;
const REFUSAL = /^(?:Error: )?The user (?:rejected permission|dismissed this question)/;

export const sessionOf = (session: Wire.Session): SessionInfo => ({
  id: session.id,
  parentId: session.parentID,
  folder: session.directory,
  title: session.title,
  updatedAt: session.time.updated,
  agent: session.agent,
  model: session.model && withoutDefault(session.model),
  rules: session.permission ?? [],
  mark: markIn(session.metadata),
  denials: denialsIn(session.metadata),
});

/** Some providers number their calls anew in every message. */
const callIdOf = (call: { messageID: string; callID: string }) => `${call.messageID}/${call.callID}`;

export function partOf(part: Wire.Part): Part | undefined {
  if (part.type === 'tool') return toolCallOf(part);
  if (part.type === 'reasoning' || isSpoken(part)) return { kind: part.type, id: part.id, text: part.text };
  return undefined;
}

/** Synthetic text is OpenCode talking to the model. */
const isSpoken = (part: Wire.Part): part is Wire.TextPart => part.type === 'text' && !part.synthetic;

export const noticeOf = (part: Wire.Part) => (part.type === 'text' ? noticeIn(part.metadata) : undefined);

/** What a part of the user's message shows as its prompt. */
export const typedIn = (part: Wire.Part): string | undefined =>
  part.type === 'subtask' ? part.prompt : isSpoken(part) ? part.text : undefined;

function toolCallOf(part: Wire.ToolPart): ToolCall {
  const { state } = part;
  const call = beginCall(callIdOf(part), part.tool, state.input);
  const metadata = ToolMetadata.parse(('metadata' in state && state.metadata) || {});
  // An aborted command is reported as completed, and only its missing exit code tells.
  const wasCut = call.action === 'command' && metadata.exit === undefined;
  const result: Pick<ToolCall, 'status' | 'output'> =
    state.status === 'completed'
      ? { status: wasCut ? 'failed' : 'done', output: state.output }
      : state.status === 'error'
        ? { status: 'failed', output: state.error }
        : { status: 'running', output: metadata.output ?? '' };
  return advanceCall(call, {
    status: result.status,
    output: result.output.replace(SERVER_PASSWORD, '$1***'),
    exitCode: metadata.exit,
    patch: metadata.diff,
    resultInfo: state.status === 'completed' ? resultInfoOf(state.time.end, metadata.exists) : undefined,
    subagentId: metadata.sessionId && storeId(metadata.sessionId),
  });
}

export function messagesOf({ info, parts }: { info: Wire.Message; parts: Wire.Part[] }): Message[] {
  const base = { id: info.id, at: info.time.created };
  if (info.role === 'user') return fromUser(base, parts);
  return [
    {
      ...base,
      kind: 'step',
      parts: parts.flatMap((part) => partOf(part) ?? []),
      ending: endingOf(info, parts),
      usage: usageOf({ ...info, model: { providerID: info.providerID, id: info.modelID } }),
      isSummary: info.summary,
      starts: parts.flatMap((part) => Backgrounded.safeParse(part).data?.state.metadata.sessionId ?? []),
    },
  ];
}

/** OpenCode and Patchbay also write in the user's name. */
function fromUser(base: { id: string; at: number }, parts: Wire.Part[]): Message[] {
  const typed = parts.flatMap((part) => typedIn(part) ?? []);
  const files = parts.filter((part) => part.type === 'file');
  if (typed.length > 0 || files.length > 0) {
    const attachments = files.flatMap(({ filename }) => filename ?? []);
    return [{ ...base, kind: 'prompt', text: typed.join('\n'), attachments }];
  }
  return parts.flatMap((part): Message | [] => {
    if (part.type === 'compaction') {
      if (!part.auto) return { ...base, kind: 'prompt', text: COMPACT };
      return noticeAside(base.id, base.at, {
        text: COMPACTING,
        effect: part.overflow ? 'repeat' : undefined,
      });
    }
    const notice = noticeOf(part);
    if (notice) return noticeAside(base.id, base.at, notice);
    const settles = part.type === 'text' && SUBAGENT_REPORT.exec(part.text)?.[1];
    return settles ? { ...base, kind: 'aside', parts: [], settles } : [];
  });
}

function endingOf({ error, finish, time }: Wire.AssistantMessage, parts: Wire.Part[]): Ending | undefined {
  if (error) return endingOfError(error);
  if (!time.completed) return undefined;
  const calls = parts.filter((part) => part.type === 'tool');
  if (calls.some(({ state }) => state.status === 'error' && REFUSAL.test(state.error))) return DENIED;
  // Some providers say "stop" after a tool call, and OpenCode goes on regardless.
  const awaitsResults = calls.some(({ metadata }) => !metadata?.providerExecuted);
  return finish === 'stop' && awaitsResults ? undefined : endingOfFinish(finish);
}

export function endingOfError({
  name,
  data,
}: NonNullable<Wire.AssistantMessage['error']>): Ending | undefined {
  if (name === 'MessageAbortedError') return STOPPED;
  if (name === 'MessageOutputLengthError') return endingOfFinish('length');
  // An unexpected error comes with its stack.
  return failure(data.message.split(/\n\s+at /)[0] || name);
}

export const permissionOf = (request: Wire.PermissionRequest): PendingRequest => ({
  kind: 'permission',
  id: request.id,
  sessionId: request.sessionID,
  callId: request.tool && callIdOf(request.tool),
  permission: request.permission,
  patterns: request.patterns,
  always: request.always,
  subjects: subjectsOf(request),
});

function subjectsOf({ permission, metadata }: Wire.PermissionRequest): Subject[] {
  const { command, filepath, diff, files } = AskMetadata.parse(metadata);
  if (permission === 'bash' && command) return [commandSubject(command)];
  if (permission !== 'edit') return [];
  if (!files) return filepath ? [fileSubject({ path: filepath, patch: diff })] : [];
  return files.map(({ filePath, movePath, type, patch }) =>
    fileSubject({ path: filePath, patch, isDeleted: type === 'delete', movedTo: movePath }),
  );
}

export const questionOf = (request: Wire.QuestionRequest): PendingRequest => ({
  kind: 'question',
  id: request.id,
  sessionId: request.sessionID,
  callId: request.tool && callIdOf(request.tool),
  questions: request.questions.map(({ header, question, options, multiple = false }) => ({
    header,
    text: question,
    options,
    multiple,
  })),
});
