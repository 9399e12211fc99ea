import * as vscode from 'vscode';
import type { Session } from '../../core/session.ts';
import type { FromPage, ToPage } from '../../webview/messages.ts';
import { pickChoice } from './choices.ts';
import { complete } from './completions.ts';
import { attachImage } from './images.ts';
import { composeLetter } from './letter.ts';
import { openFile, openWhole } from './open.ts';
import type { PanelParts } from './parts.ts';
import { placeCode } from './place-code.ts';

type SessionMessage = Exclude<FromPage, { type: 'ready' | 'reload' | 'load-older' }>;

/** Does what a page asks for on behalf of its session. */
export async function handle(
  parts: PanelParts,
  session: Session,
  message: SessionMessage,
  post: (message: ToPage) => void,
): Promise<unknown> {
  const { store, sources, drafts, outbox, responder, documents } = parts;
  const { id: sessionId, folder } = session;
  const { images } = drafts.of(sessionId);
  const run = (command: string, target: object = {}) =>
    vscode.commands.executeCommand(`patchbay.${command}`, { sessionId, ...target });

  switch (message.type) {
    case 'command':
      return run(message.name, { turnId: message.turnId, path: message.path });
    case 'open-session':
      return run('goToSession', { sessionId: message.sessionId });
    case 'open-file':
      return openFile(folder, message.path, message.line);
    case 'open-whole':
      return openWhole(documents, store.transcript(sessionId), message.turnId, message.partId);
    case 'reply':
      return responder.reply({ id: message.requestId }, message.reply);
    case 'place-code':
      return placeCode(parts, sessionId, message.code, message.at);

    case 'draft':
      drafts.update(sessionId, message.draft);
      return message.draft.text && (await sources.of(session)).anticipate?.(session);
    case 'complete':
      return post({
        type: 'completions',
        word: message.word,
        items: await complete(sources, session, message.word),
      });
    case 'choose':
      return pickChoice(parts, session, message.what);
    case 'paste-image':
      return attachImage(parts, sessionId, message.format, message.base64);
    case 'remove-image':
      return drafts.update(sessionId, { images: images.filter((image) => image !== message.path) });
    case 'take-back':
      return outbox.takeBack(sessionId, message.messageId);
    case 'send': {
      const letter = await composeLetter(parts, session, message);
      return letter && run('send', { letter });
    }
  }
}
