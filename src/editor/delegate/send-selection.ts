import type * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { t } from '../../common/l10n.ts';
import { quoted } from '../../common/text.ts';
import type { Drafts } from '../../compose/drafts.ts';
import { promptWithReference, promptWithText } from '../../compose/prompt.ts';
import { askForMessage } from '../sessions/actions.ts';
import { chooseSession, TAKES_MESSAGES } from '../sessions/choose.ts';
import type { Messenger } from '../sessions/messenger.ts';
import { saveForAgent } from '../workspace/documents.ts';
import { FollowedCode } from './followed.ts';
import { activeEditor, homeOf } from './selection.ts';

/** Small enough for every source, a Windows command line included. */
const MAX_INLINE_BYTES = 16 * 1024;

export interface SendSelectionParts {
  readonly engine: EngineClient;
  readonly drafts: Drafts;
  readonly messenger: Messenger;
}

export async function sendSelection({ engine, drafts, messenger }: SendSelectionParts): Promise<void> {
  const { document, selection } = activeEditor();
  const code = new FollowedCode(document, [selection]);
  try {
    const session = await chooseSession(engine.store, {}, TAKES_MESSAGES);
    const message = session && (await askForMessage(t`Send Selection to ${quoted(session.title)}`))?.trim();
    if (!session || message === undefined) return;
    const prompt = await promptAbout(code, document, session.folder, message).catch((error) => {
      // What was typed waits in the session's message box.
      drafts.giveBack(session.id, drafts.enqueue(session.id, message).id);
      throw error;
    });
    await messenger.send(session, prompt);
  } finally {
    code.dispose();
  }
}

async function promptAbout(
  code: FollowedCode,
  document: vscode.TextDocument,
  folder: string,
  message: string,
) {
  const selections = await code.describe(folder);
  if (selections.every(({ path, text }) => !path || Buffer.byteLength(text) <= MAX_INLINE_BYTES))
    return promptWithText(message, ...selections);
  // Saving can format the file, and move the code.
  await saveForAgent(homeOf(document).file);
  return promptWithReference(message, ...(await code.describe(folder)));
}
