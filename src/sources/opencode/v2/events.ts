import type { OpenCodeEvent } from '@opencode/client';
import { beginCall } from '../../tool-call.ts';
import { failure } from '../endings.ts';
import type { Ending, ServerEvent } from '../server.ts';
import { questionOf } from './forms.ts';
import { isWithdrawn } from './halt.ts';
import { partIdOf, permissionOf, withProgress } from './wire.ts';

/** Translates one stream. It has a memory because a prompt's text comes before its turn begins. */
export function translator(): (event: OpenCodeEvent) => ServerEvent[] {
  const queued = new Map<string, string>();

  return (event) => {
    switch (event.type) {
      case 'server.connected':
        return [{ type: 'connected' }];
      case 'session.created':
        return [{ type: event.data.parentID ? 'subagent' : 'changed', sessionId: event.data.sessionID }];
      case 'session.forked':
      case 'session.renamed':
      case 'session.moved':
      case 'session.metadata.updated':
      case 'session.agent.selected':
      case 'session.model.selected':
        return [{ type: 'changed', sessionId: event.data.sessionID }];
      case 'session.deleted':
        return [{ type: 'deleted', sessionId: event.data.sessionID }];

      case 'session.inbox.enqueued':
        if (event.data.item.type === 'user') queued.set(event.data.inboxID, event.data.item.payload.text);
        return event.data.item.type === 'synthetic'
          ? [{ type: 'status', sessionId: event.data.sessionID, status: 'unsure' }]
          : [];
      case 'session.inbox.cancelled':
        queued.delete(event.data.inboxID);
        return [];
      case 'session.inbox.delivered': {
        const { sessionID: sessionId, inboxID: id } = event.data;
        const text = queued.get(id);
        queued.delete(id);
        if (text === undefined) return [{ type: 'status', sessionId, status: 'unsure' }];
        return [{ type: 'prompt', sessionId, prompt: { kind: 'prompt', id, at: event.created, text } }];
      }

      case 'session.step.started':
        return [{ type: 'status', sessionId: event.data.sessionID, status: 'running' }];
      case 'session.execution.started':
        return [{ type: 'status', sessionId: event.data.sessionID, status: 'started' }];
      case 'session.retry.scheduled':
      case 'session.compaction.started':
      case 'session.compaction.ended':
        return [{ type: 'status', sessionId: event.data.sessionID, status: 'unsure' }];
      case 'session.execution.succeeded':
      case 'session.execution.interrupted':
        return ended(event.data.sessionID);
      case 'session.execution.failed':
        return ended(event.data.sessionID, failure(event.data.error.message));

      case 'permission.asked':
        if (isWithdrawn(event.data)) return [];
        return [{ type: 'asked', sessionId: event.data.sessionID, pending: permissionOf(event.data) }];
      case 'permission.replied':
        return [{ type: 'answered', sessionId: event.data.sessionID, askId: event.data.requestID }];
      case 'form.created':
        return [
          {
            type: 'asked',
            sessionId: event.data.form.sessionID,
            pending: questionOf(event.data.form, event.location?.directory),
          },
        ];
      case 'form.replied':
      case 'form.cancelled':
        return [{ type: 'answered', sessionId: event.data.sessionID, askId: event.data.id }];
      default:
        return streamed(event);
    }
  };
}

const ended = (sessionId: string, ending?: Ending): ServerEvent[] => [
  { type: 'status', sessionId, status: 'unsure', ending },
  { type: 'changed', sessionId },
];

function streamed(event: OpenCodeEvent): ServerEvent[] {
  switch (event.type) {
    case 'session.text.started':
    case 'session.text.delta':
    case 'session.text.ended':
    case 'session.reasoning.started':
    case 'session.reasoning.delta':
    case 'session.reasoning.ended': {
      const { data } = event;
      const sessionId = data.sessionID;
      const kind = event.type.startsWith('session.text') ? 'text' : 'reasoning';
      const id = partIdOf(data.assistantMessageID, kind, data.ordinal);
      if ('delta' in data) return [{ type: 'append', sessionId, partId: id, text: data.delta }];
      return [{ type: 'part', sessionId, part: { kind, id, text: 'text' in data ? data.text : '' } }];
    }
    case 'session.tool.input.started': {
      const { sessionID, assistantMessageID, id, name } = event.data;
      return [
        { type: 'part', sessionId: sessionID, part: beginCall(partIdOf(assistantMessageID, id), name) },
      ];
    }
    case 'session.tool.called':
    case 'session.tool.progress':
    case 'session.tool.success':
    case 'session.tool.failed': {
      const { data } = event;
      const call = { sessionId: data.sessionID, partId: partIdOf(data.assistantMessageID, data.id) };
      const shellId = event.type === 'session.tool.progress' && event.data.metadata.shellID;
      if (typeof shellId === 'string') return [{ type: 'shell', ...call, shellId }];
      return [
        {
          type: 'call',
          ...call,
          update: (call) =>
            'input' in data
              ? beginCall(call.id, call.name, data.input)
              : withProgress(call, data, event.created),
        },
      ];
    }
    default:
      return [];
  }
}
