import * as vscode from 'vscode';
import { t } from '../../core/l10n.ts';
import type { Session } from '../../core/session.ts';
import { revealHidden } from '../../core/text.ts';
import { promptWithText } from '../../tasks/prompt.ts';
import { captureSelection } from '../delegate/selection.ts';
import type { Letter } from '../outbox.ts';
import { mentionedFiles } from './completions.ts';
import type { PanelParts } from './parts.ts';

const SLASH_COMMAND = /^\/(\S+)\s*/;

/** Gathers all that goes with what was typed. If that fails or the user backs out, they get it back. */
export async function composeLetter(
  parts: PanelParts,
  session: Session,
  { text: typed, withSelection }: { text: string; withSelection: boolean },
): Promise<Letter | undefined> {
  const { drafts, lastEditor } = parts;
  const { images } = drafts.of(session.id);
  let letter: Letter | undefined;
  drafts.update(session.id, { text: '', images: [] });
  try {
    const selection = withSelection && captureSelection(lastEditor.editor).describe(session.folder);
    const command = await commandIn(parts, session, typed);
    const text = command ? typed.replace(SLASH_COMMAND, '') : typed;
    const prompt = selection ? promptWithText(text, selection) : text;
    // OpenCode runs whatever stands in !`…` once it has put the arguments into the command's template.
    const caveat =
      command && (prompt.includes('!`') ? t`Its arguments hold a shell command.` : command.caveat);
    if (command && caveat && !(await confirm(command.name, caveat))) return undefined;
    letter = { typed, prompt, command: command?.name, images, files: mentionedFiles(session.folder, typed) };
    return letter;
  } finally {
    if (!letter) drafts.giveBack(session.id, { text: typed, images });
  }
}

async function commandIn({ sources }: PanelParts, session: Session, typed: string) {
  const name = SLASH_COMMAND.exec(typed)?.[1];
  const catalog = name ? await (await sources.of(session)).catalog?.(session.folder) : undefined;
  return catalog?.commands.find((command) => command.name === name);
}

function confirm(name: string, caveat: string): Thenable<unknown> {
  const detail = t`${caveat} The session's access level cannot hold that back.`;
  return vscode.window.showWarningMessage(revealHidden(t`Run /${name}?`), { modal: true, detail }, t`Run`);
}
