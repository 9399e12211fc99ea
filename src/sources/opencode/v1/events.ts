import type { GlobalEvent, Part } from '@opencode-ai/sdk/v2/client';
import type { Prompt, ServerEvent } from '../server.ts';
import { endingOfError, isSpoken, noticeOf, partOf, permissionOf, questionOf, sessionOf } from './wire.ts';

/** Translates one stream. It has a memory because a part does not say who wrote its message. */
export function translator(): (event: GlobalEvent['payload']) => ServerEvent | undefined {
  const prompts = new Map<string, Prompt>();

  function eventOfPart(part: Part): ServerEvent | undefined {
    const sessionId = part.sessionID;
    if (noticeOf(part)) return { type: 'status', sessionId, status: 'unsure' };
    const begun = prompts.get(sessionId);
    if (begun?.id !== part.messageID) {
      const translated = partOf(part);
      return translated && { type: 'part', sessionId, part: translated };
    }
    if (!isSpoken(part)) return undefined;
    const prompt = { ...begun, text: begun.text ? `${begun.text}\n${part.text}` : part.text };
    prompts.set(sessionId, prompt);
    return { type: 'prompt', sessionId, prompt };
  }

  return (event) => {
    switch (event.type) {
      case 'server.connected':
        return { type: 'connected' };
      case 'session.created':
      case 'session.updated':
        return {
          type: 'changed',
          sessionId: event.properties.info.id,
          info: sessionOf(event.properties.info),
        };
      case 'session.deleted':
        return { type: 'deleted', sessionId: event.properties.info.id };
      case 'session.status': {
        const { sessionID, status } = event.properties;
        if (status.type === 'idle') prompts.delete(sessionID);
        return {
          type: 'status',
          sessionId: sessionID,
          status: status.type === 'busy' ? 'running' : 'unsure',
        };
      }
      case 'session.error': {
        const { sessionID, error } = event.properties;
        if (!sessionID) return undefined;
        return {
          type: 'status',
          sessionId: sessionID,
          status: 'unsure',
          ending: error && endingOfError(error),
        };
      }
      case 'message.updated': {
        const { info } = event.properties;
        // A prompt is announced again, with a summary, after every step.
        if (info.role === 'user' && !info.summary)
          prompts.set(info.sessionID, { kind: 'prompt', id: info.id, at: info.time.created, text: '' });
        return undefined;
      }
      case 'message.part.updated':
        return eventOfPart(event.properties.part);
      case 'message.part.delta': {
        const { sessionID, partID, field, delta } = event.properties;
        return field === 'text'
          ? { type: 'append', sessionId: sessionID, partId: partID, text: delta }
          : undefined;
      }
      case 'permission.asked':
        return { type: 'asked', sessionId: event.properties.sessionID, ask: permissionOf(event.properties) };
      case 'question.asked':
        return { type: 'asked', sessionId: event.properties.sessionID, ask: questionOf(event.properties) };
      case 'permission.replied':
      case 'question.replied':
      case 'question.rejected':
        return { type: 'answered', sessionId: event.properties.sessionID, askId: event.properties.requestID };
      default:
        return undefined;
    }
  };
}
