/** Scripts in which a word can follow a mention, or lead up to one, with no space between. */
const UNSPACED =
  /[\p{scx=Hani}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}]/u;

/** A character that makes one word with its neighbours. */
export const WORD_CHARACTER = `(?!${UNSPACED.source})[\\p{L}\\p{N}\\p{M}]`;

/** An `@` that can begin a mention. In an e-mail address or a URL it follows a word or a slash. */
export const MENTION_START = `(?<!${WORD_CHARACTER}|[/\\\\@])[@＠]`;

const AT_END = new RegExp(`${MENTION_START}(?:"[^"\\n]*|(?:[^\\s"@＠]|(?<=/)@)*)$`, 'u');

/** The mention that is being typed at the end of this text. */
export const mentionAtEnd = (text: string): string | undefined => AT_END.exec(text)?.[0];

export const mentionOf = (path: string): string => (/\s/.test(path) ? `@"${path}"` : `@${path}`);

/** Of these files and the folders that they are in, those whose path holds the query. */
export function pathsFitting(files: readonly string[], query: string): string[] {
  const folders = files.flatMap((file) =>
    [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index + 1)),
  );
  const wanted = query.normalize().toLowerCase();
  return [...new Set([...files, ...folders])].filter((path) =>
    path.normalize().toLowerCase().includes(wanted),
  );
}
