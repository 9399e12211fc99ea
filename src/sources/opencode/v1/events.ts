import type { GlobalEvent, Part } from '@opencode-ai/sdk/v2/client';
import type { ServerEvent, UserPrompt } from '../server.ts';
import { endingOfError, noticeOf, partOf, permissionOf, questionOf, sessionOf, typedIn } from './wire.ts';

/** Translates one stream. It has a memory because a part does not say who wrote its message, or why. */
export function translator(): (event: GlobalEvent['payload']) => ServerEvent | undefined {
  const prompts = new Map<string, UserPrompt>();
  /** By session, the summary that is its newest step. Only history tells what to make of it and of what follows. */
  const summaries = new Map<string, string>();

  function eventOfPart(part: Part): ServerEvent | undefined {
    const sessionId = part.sessionID;
    if (summaries.get(sessionId) === part.messageID) return undefined;
    const look = { type: 'status', sessionId, status: 'unsure' } as const;
    if (part.type === 'compaction' || noticeOf(part)) return look;
    const begun = prompts.get(sessionId);
    if (begun?.id !== part.messageID) {
      const translated = partOf(part);
      return translated && { type: 'part', sessionId, part: translated };
    }
    const typed = typedIn(part);
    if (typed === undefined) return undefined;
    if (summaries.has(sessionId)) return look;
    const prompt = { ...begun, text: begun.text ? `${begun.text}\n${typed}` : typed };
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
        if (status.type === 'idle') for (const memory of [prompts, summaries]) memory.delete(sessionID);
        return {
          type: 'status',
          sessionId: sessionID,
          status: status.type === 'busy' ? 'running' : 'unsure',
        };
      }
      case 'session.error': {
        const { sessionID, error } = event.properties;
        // An overflow is followed by a compaction, and is recorded if it does end the turn.
        if (!sessionID || error?.name === 'ContextOverflowError') return undefined;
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
        if (info.role === 'assistant' && info.summary) summaries.set(info.sessionID, info.id);
        else if (info.role === 'assistant') summaries.delete(info.sessionID);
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
        return {
          type: 'asked',
          sessionId: event.properties.sessionID,
          pending: permissionOf(event.properties),
        };
      case 'question.asked':
        return {
          type: 'asked',
          sessionId: event.properties.sessionID,
          pending: questionOf(event.properties),
        };
      case 'permission.replied':
      case 'question.replied':
      case 'question.rejected':
        return { type: 'answered', sessionId: event.properties.sessionID, askId: event.properties.requestID };
      default:
        return undefined;
    }
  };
}
