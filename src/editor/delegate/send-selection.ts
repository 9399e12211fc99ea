import type * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { promptWithReference, promptWithText } from '../../compose/prompt.ts';
import type { Patchbay } from '../patchbay.ts';
import { quoted } from '../requests/wording.ts';
import { askForMessage, send } from '../sessions/actions.ts';
import { chooseSession, TAKES_MESSAGES } from '../sessions/choose.ts';
import { FollowedCode } from './followed.ts';
import { activeEditor, homeOf, saveForAgent } from './selection.ts';

/** Small enough for every source, a Windows command line included. */
const MAX_INLINE_BYTES = 16 * 1024;

export async function sendSelection(patchbay: Patchbay): Promise<void> {
  const { document, selection } = activeEditor();
  const code = new FollowedCode(document, [selection]);
  try {
    const session = await chooseSession(patchbay.store, {}, TAKES_MESSAGES);
    const message = session && (await askForMessage(t`Send Selection to ${quoted(session.title)}`))?.trim();
    if (!session || message === undefined) return;
    const prompt = await promptAbout(code, document, session.folder, message).catch((error) => {
      // What was typed waits in the session's message box.
      patchbay.drafts.giveBack(session.id, patchbay.drafts.enqueue(session.id, message).id);
      throw error;
    });
    await send(patchbay, session, prompt);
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
