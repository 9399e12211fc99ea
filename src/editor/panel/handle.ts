import * as vscode from 'vscode';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/transcript.ts';
import type { FromPage } from '../../protocol/from-page.ts';
import type { ToPage } from '../../protocol/page.ts';
import { sendReply } from '../requests/reply.ts';
import { pickChoice } from './choices.ts';
import { complete } from './completions.ts';
import { attachImage } from './images.ts';
import { openFile, openWhole } from './open.ts';
import type { PanelParts } from './parts.ts';
import { placeCode } from './place-code.ts';

type SessionMessage = Exclude<FromPage, { type: 'ready' | 'reload' | 'load-older' | 'edit' }>;

/** Does what a page asks for on behalf of its session. */
export async function handle(
  parts: PanelParts,
  session: Session,
  transcript: Transcript,
  message: SessionMessage,
  post: (message: ToPage) => void,
): Promise<unknown> {
  const { engine, messenger, documents } = parts;
  const { id: sessionId, folder } = session;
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
      return openWhole(documents, transcript, message.turnId, message.partId);
    case 'reply':
      return sendReply(engine, message.requestId, message.reply);
    case 'place-code':
      return placeCode(parts, sessionId, message.code, message.at);

    case 'complete':
      return post({
        type: 'completions',
        word: message.word,
        items: await complete(engine, session, message.word),
      });
    case 'choose':
      return pickChoice(parts, session, message.what);
    case 'paste-image':
      return attachImage(parts, sessionId, message.format, message.base64);
    case 'take-back':
      return messenger.takeBack(sessionId, message.messageId);
  }
}
