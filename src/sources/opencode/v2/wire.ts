import type * as Wire from '@opencode/client';
import * as z from 'zod/mini';
import type { Rule } from '../../../access/rules.ts';
import { t } from '../../../common/l10n.ts';
import type { Part, ToolCall } from '../../../model/turn.ts';
import { existedBy, resultInfoOf } from '../../edits.ts';
import { advanceCall, beginCall, fileSubject } from '../../tool-call.ts';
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
  type Step,
  storeId,
} from '../server.ts';
import { markIn } from '../session-mark.ts';
import { usageOf } from '../usage.ts';
import { backgroundReportOf, startedBy } from './background.ts';

const Files = z.catch(
  z.array(z.object({ file: z.string(), patch: z.optional(z.string()), status: z.optional(z.string()) })),
  [],
);
const ToolMetadata = z.object({
  files: Files,
  status: z.catch(z.optional(z.string()), undefined),
  exit: z.catch(z.optional(z.number()), undefined),
  sessionID: z.catch(z.optional(z.string()), undefined),
});

const REFUSAL = /^The user (?:declined this tool call|dismissed this question)/;

export const ruleOf = ({ action, resource, effect }: Wire.PermissionRule): Rule => ({
  permission: action,
  pattern: resource,
  action: effect,
});

export const wireRule = ({ permission, pattern, action }: Rule): Wire.PermissionRule => ({
  action: permission,
  resource: pattern,
  effect: action,
});

export const sessionOf = (session: Wire.SessionInfo): SessionInfo => ({
  id: session.id,
  parentId: session.parentID,
  folder: session.location.directory,
  title: session.title ?? t`New session`,
  updatedAt: session.time.updated,
  agent: session.agent,
  model: session.model && withoutDefault(session.model),
  rules: session.permissions?.map(ruleOf) ?? [],
  mark: markIn(session.metadata),
  denials: denialsIn(session.metadata),
});

/** Text has no id of its own, only its place among the message's parts of the same kind. */
export const partIdOf = (messageId: string, ...within: (string | number)[]): string =>
  [messageId, ...within].join('/');

interface Progress {
  readonly content?: readonly { readonly type: string; readonly text?: string }[];
  readonly error?: Wire.SessionStructuredError;
  readonly metadata?: unknown;
}

export function withProgress(call: ToolCall, { content, error, metadata }: Progress, at?: number): ToolCall {
  const { files, exit, sessionID, status } = ToolMetadata.parse(metadata ?? {});
  // After word that the work goes on in the background come instructions for the model.
  const shown = status === 'running' ? content?.slice(0, 1) : content;
  const output = [...(shown ?? []).map((each) => each.text), error?.message].filter(Boolean).join('\n');
  return advanceCall(call, {
    status: error ? 'failed' : content ? 'done' : call.status,
    output,
    exitCode: exit,
    resultInfo: content && at ? resultInfoOf(at, existedBy(output)) : undefined,
    patch: files.map((file) => file.patch ?? '').join(''),
    subagentId: sessionID ? storeId(sessionID) : call.subagentId,
  });
}

export function messagesOf(message: Wire.SessionMessageInfo): Message[] {
  const base = { id: message.id, at: message.time.created };
  switch (message.type) {
    case 'user':
      return [
        {
          ...base,
          kind: 'prompt',
          text: message.text,
          attachments: message.files?.flatMap(({ name }) => name ?? []),
        },
      ];
    case 'assistant': {
      const { retry, error, finish } = message;
      return [
        {
          ...base,
          kind: 'step',
          parts: partsOf(message),
          usage: usageOf(message),
          starts: startedBy(message),
          ending: error ? endingOfRefusal(message) : endingOfFinish(finish),
          retry: retry && { attempt: retry.attempt, at: retry.at, reason: retry.error.message },
        },
      ];
    }
    case 'compaction':
      return message.reason === 'manual'
        ? [{ ...base, kind: 'prompt', text: COMPACT }, summaryOf(message)]
        : [summaryOf(message)];
    case 'synthetic': {
      const notice = noticeIn(message.metadata);
      return notice ? [noticeAside(base.id, notice.at ?? base.at, notice)] : backgroundReportOf(message);
    }
    case 'idle':
      return [{ ...base, kind: 'step', parts: [], ending: endingOfIdle(message) }];
    default:
      return [];
  }
}

/** A request that is rejected in a terminal leaves no ending but its call's error. */
function endingOfRefusal({ content }: Wire.SessionMessageAssistant): Ending | undefined {
  const errors = content.flatMap((part) =>
    part.type === 'tool' && part.state.status === 'error' ? part.state.error : [],
  );
  return errors.some(({ type, message }) => type === 'aborted' && REFUSAL.test(message)) ? DENIED : undefined;
}

function summaryOf(message: Wire.SessionMessageCompaction): Step {
  const { id, time, reason } = message;
  const step = { kind: 'step', id, at: time.created, isSummary: true } as const;
  const part = (kind: 'text' | 'notice', name: string, text: string): Part => ({
    kind,
    id: partIdOf(id, name),
    text,
  });
  const notices = reason === 'auto' ? [part('notice', 'begun', COMPACTING)] : [];
  if (message.status === 'failed') {
    const ending = failure(message.error.message);
    // The turn in which it came has an ending of its own.
    if (reason === 'manual') return { ...step, parts: [], ending };
    return {
      ...step,
      parts: [...notices, part('notice', 'failed', t`The compaction failed: ${ending.reason}`)],
    };
  }
  const parts = [...notices, part('text', 'summary', message.summary)];
  if (message.status === 'running') return { ...step, parts };
  const { model } = message;
  const usage = model && usageOf({ ...message, model, time: { completed: time.created } });
  return { ...step, parts, usage, ending: { outcome: 'done' } };
}

function endingOfIdle({ outcome, error }: Wire.SessionMessageIdle): Ending {
  if (outcome === 'succeeded') return { outcome: 'done' };
  return outcome === 'failed' ? failure(error?.message) : STOPPED;
}

function partsOf({ id, content }: Wire.SessionMessageAssistant): Part[] {
  const ordinals = { text: 0, reasoning: 0 };
  return content.map((part) => {
    if (part.type !== 'tool')
      return { kind: part.type, id: partIdOf(id, part.type, ordinals[part.type]++), text: part.text };
    const { state } = part;
    if (state.status === 'streaming') return beginCall(partIdOf(id, part.id), part.name);
    return withProgress(beginCall(partIdOf(id, part.id), part.name, state.input), state, part.time.completed);
  });
}

export const permissionOf = ({
  id,
  sessionID,
  action,
  resources,
  save,
  source,
  metadata,
}: Wire.PermissionRequest): PendingRequest => ({
  kind: 'permission',
  id,
  sessionId: sessionID,
  callId: source && partIdOf(source.messageID, source.id),
  permission: action,
  patterns: resources,
  always: save ?? [],
  // A shell request holds only parsed fragments, so the command has to come from its tool call.
  subjects: Files.parse(metadata?.files).map(({ file, patch, status }) =>
    fileSubject({ path: file, patch, isDeleted: status === 'deleted' }),
  ),
});
