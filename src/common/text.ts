import { t } from './l10n.ts';

const HIDDEN = /[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Zl}\p{Zp}]/u;
/** White space, and the joiners and selectors that emoji and several scripts are spelled with. */
const NEEDED = /[\t\n]|\r\n|(?<=\p{Emoji})\ufe0f|(?<=[\p{L}\p{M}\p{Emoji}])(?<!\p{ASCII})[\u200c\u200d]/u;
const TO_REVEAL = new RegExp(`(?=${HIDDEN.source})(?!${NEEDED.source}).`, 'gsu');

/** Spells out invisible and direction-changing characters, so that what is read is what is there. */
export const revealHidden = (text: string): string =>
  text.replace(
    TO_REVEAL,
    (hidden) => `‹U+${hidden.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}›`,
  );

/** The start of a text as one line of at most `limit` characters. */
export function excerpt(text: string, limit: number): string {
  const line = text
    .trim()
    .slice(0, limit * 8)
    .replace(/\s+/g, ' ');
  return line.length > limit
    ? `${line
        .slice(0, limit - 1)
        .toWellFormed()
        .replace(/\ufffd$/, '')}…`
    : line;
}

/** Keeps both ends, where a command and its result are, and says how much lay between. */
export function clipMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const leftOut = (text.length - limit).toLocaleString('en');
  return [text.slice(0, limit / 2), t`… ${leftOut} characters left out …`, text.slice(-limit / 2)].join('\n');
}

export const fileCount = (amount: number): string => (amount === 1 ? t`1 file` : t`${amount} files`);

export const moreFiles = (amount: number): string =>
  amount === 1 ? t`1 more file` : t`${amount} more files`;

export const capitalize = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const quoted = (title: string): string => `“${excerpt(title, 60)}”`;

/** One word for a POSIX shell. */
export const shellQuoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
