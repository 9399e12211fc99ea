import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { SlashCommand } from '../model/catalog.ts';
import type { MessageContent } from '../model/draft.ts';
import { isTask, type Session } from '../model/session.ts';
import { mentionedFiles, pastedImage, type TextReader } from './files.ts';
import type { Delivery } from './outbox.ts';
import { promptWithText } from './prompt.ts';
import type { Selection } from './selections.ts';

const SLASH_COMMAND = /^\/(\S+)\s*/;

export interface Surroundings extends TextReader {
  commands(): Promise<readonly SlashCommand[]>;
  /** Asks whether to run a command that can get around the access level. */
  confirm(command: string, caveat: string): PromiseLike<unknown>;
}

/** What the agent gets for a message from the message box. Undefined if the user backs out. */
export async function deliveryOf(
  session: Session,
  { text: typed, selections, images }: MessageContent<Selection>,
  surroundings: Surroundings,
): Promise<Delivery | undefined> {
  const codes = selections.map(({ code }) => {
    if ('refusal' in code) throw new UserError(code.refusal);
    return code;
  });
  const name = SLASH_COMMAND.exec(typed)?.[1];
  const command = name ? (await surroundings.commands()).find((each) => each.name === name) : undefined;
  const prompt = promptWithText(command ? typed.replace(SLASH_COMMAND, '') : typed, ...codes);
  // OpenCode runs whatever stands in !`…` once it has put the arguments into the command's template.
  const caveat = command && (prompt.includes('!`') ? t`Its arguments hold a shell command.` : command.caveat);
  if (command && caveat && !(await surroundings.confirm(command.name, caveat))) return undefined;
  const readFiles = async () => [
    ...(await mentionedFiles(session.folder, typed, surroundings)),
    ...(await Promise.all(images.map(pastedImage))),
  ];
  // A task hands its messages to OpenCode. Any other agent gets the text, and finds the mentions itself.
  const takesFiles = session.can.includes('compose') || isTask(session);
  return { prompt, command: command?.name, readFiles: takesFiles ? readFiles : undefined };
}
