import { t } from '../../core/l10n.ts';
import { promptWithReference, promptWithText } from '../../tasks/prompt.ts';
import type { Patchbay } from '../patchbay.ts';
import { quoted } from '../requests/wording.ts';
import { askForMessage, send } from '../sessions/actions.ts';
import { chooseSession, TAKES_MESSAGES } from '../sessions/choose.ts';
import { captureSelection, saveForAgent } from './selection.ts';

/** Small enough for every source, a Windows command line included. */
const MAX_INLINE_BYTES = 16 * 1024;

export async function sendSelection(patchbay: Patchbay): Promise<void> {
  const selected = captureSelection();
  const session = await chooseSession(patchbay.store, {}, TAKES_MESSAGES);
  const message = session && (await askForMessage(t`Send Selection to ${quoted(session.title)}`));
  if (!session || message === undefined) return;
  const { path, text } = selected.describe(session.folder);
  const isByReference = path !== undefined && Buffer.byteLength(text) > MAX_INLINE_BYTES;
  if (isByReference) await saveForAgent(selected.document);
  const compose = isByReference ? promptWithReference : promptWithText;
  await send(patchbay, session, compose(message.trim(), selected.describe(session.folder)));
}
