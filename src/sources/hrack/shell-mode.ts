import type { Delta } from './protocol.ts';

// After `!`, OpenCode's terminal interface runs the next text as a shell command, with no model and no request.
// The bridge can neither see that mode nor leave it, so each message is made one that no shell can run.

/** Invisible. It turns the first word into the name of no program, which disarms a single plain command. */
const WORD_JOINER = '\u2060';

/**
 * A Markdown comment to the model, and a syntax error to a shell. OpenCode gives bash and zsh the text in double
 * quotes, where `…` and $(…) run even behind a `#`; the unset variable ends those shells before they get that far.
 */
// biome-ignore lint/suspicious/noTemplateCurlyInString: the placeholder is the shell's
const COMMENT = '<!-- ${Patchbay?} -->\n';

const SHELL_SYNTAX = /[\p{Cc};&|<>(){}$`\\]/u;

export const disarmed = (text: string): string => (SHELL_SYNTAX.test(text) ? COMMENT : WORD_JOINER) + text;

/** Whether a turn is nothing but a disarmed message that went to the shell. */
export function wentToShell({ text, tools: [only, ...others] }: Delta): boolean {
  if (text || others.length > 0 || only?.name !== 'bash') return false;
  // HRack gives a long input as cut JSON, so only its beginning can be compared.
  const start = JSON.stringify(only.input ?? '')
    .slice(0, 80)
    .replaceAll('\\', '');
  return [WORD_JOINER, COMMENT.trim()].some((mark) => start.includes(`"command":"${mark}`));
}
