import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { folderName } from '../../common/paths.ts';
import { LIMITS } from './protocol.ts';
import { disarmed } from './shell-mode.ts';

const QUITS = /^(?:exit|quit|:q)$/i;
const COMMAND = /^\/[^\s/]*(?=\s|$)/;
const OPENS_AUTOCOMPLETE = /(?:^|\s)@\S*$|^\/\S*$/;

/** HRack types a message into OpenCode's terminal interface, which must take it as nothing but a message. */
export function asMessage(typed: string): string {
  const text = typed.trim();
  if (!text) throw new UserError(t`The message is empty.`);
  if (QUITS.test(text))
    throw new UserError(t`"${text}" alone would close the HRack tab. Add a word to send it.`);
  const command = COMMAND.exec(text)?.[0];
  if (command)
    throw new UserError(
      t`OpenCode would take ${command} for a command. Run it in HRack, or put a word before it.`,
    );
  // A space closes the list of suggestions, and the full stop keeps the CLI from trimming that space.
  const message = OPENS_AUTOCOMPLETE.test(text) ? `${text} .` : text;
  withinLimit(disarmed(message), t`message`);
  return message;
}

export const asAnswers = (answers: readonly (readonly string[])[]): string =>
  withinLimit(JSON.stringify({ answers }), t`answer`);

export function asName(title: string): string {
  const name = title.trim();
  if (name && name.length <= LIMITS.nameLength) return name;
  throw new UserError(
    t`A HRack tab's name takes 1 to ${LIMITS.nameLength} characters; this has ${name.length}.`,
  );
}

/** The folder's name, numbered if a tab has it already. */
export function freeName(folder: string, taken: readonly string[]): string {
  const base =
    folderName(folder)
      .trim()
      .slice(0, LIMITS.nameLength - 8)
      .toWellFormed() || t`Tab`;
  let name = base;
  for (let number = 2; taken.includes(name); number++) name = `${base} ${number}`;
  return name;
}

export function asModel(model: string): string {
  if (/^[^/\s]+\/[^/\s]+$/.test(model)) return model;
  throw new UserError(
    t`HRack takes only model ids with one slash, so not ${model}. Open the tab with another and switch in HRack.`,
  );
}

function withinLimit(text: string, what: string): string {
  const bytes = Buffer.byteLength(text);
  if (bytes <= LIMITS.textBytes) return text;
  const size = Math.ceil(bytes / 1024);
  throw new UserError(
    t`HRack takes at most ${LIMITS.textBytes / 1024} KiB, and this ${what} is ${size} KiB. Shorten it or refer to a file.`,
  );
}
