import { isUtf8 } from 'node:buffer';
import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, relative, sep } from 'node:path';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { mediaTypeOf } from '../common/media.ts';
import type { AttachedFile } from '../model/message.ts';
import { type Mention, mentionsIn } from './mentions.ts';

const MEGABYTE = 2 ** 20;
const TEXT_LIMIT_MB = 1;
const FILE_LIMIT_MB = 20;
const MAX_LISTED = 1000;
/** OpenCode 2 drops, unannounced, a text with a NUL or with more than this share of control characters. */
const MAX_CONTROL_SHARE = 0.3;

/** Files as the user sees them. */
export interface TextReader {
  /** The text of a file's editor, if it has changes that are not on disk. */
  unsavedText(path: string): string | undefined;
  /** Undefined for a binary file. */
  decode(bytes: Uint8Array, path: string): Promise<string | undefined>;
}

/** All that a message mentions, as a model can read it. Whatever it could not is refused by name. */
export async function mentionedFiles(
  folder: string,
  text: string,
  reader: TextReader,
): Promise<AttachedFile[]> {
  const files: AttachedFile[] = [];
  for (const mention of await mentionsIn(folder, text)) {
    const name = relative(folder, mention.path).replaceAll(sep, '/') || '.';
    const reading = mention.isFolder ? listFolder(mention.path, name) : readMention(mention, name, reader);
    files.push(await explained(name, reading));
  }
  return files;
}

export async function pastedImage(path: string): Promise<AttachedFile> {
  const name = basename(path);
  const bytes = await explained(name, readFile(path));
  const mime = mediaTypeOf(bytes);
  if (!mime) throw new UserError(t`${name} is not a PNG, JPEG, GIF or WebP image.`);
  return { name, mime, bytes };
}

/** A file's text where an agent that reads the disk would get something else: unsaved, or not UTF-8. */
export async function textUnlikeDisk(path: string, reader: TextReader): Promise<string | undefined> {
  const unsaved = reader.unsavedText(path);
  if (unsaved !== undefined) return unsaved;
  // What cannot be read here is left to the agent, whose tool call then shows why.
  const kind = await stat(path).catch(() => undefined);
  if (!kind?.isFile() || kind.size > TEXT_LIMIT_MB * MEGABYTE) return undefined;
  const bytes = await readFile(path).catch(() => undefined);
  if (!bytes || mediaTypeOf(bytes) || (isUtf8(bytes) && !bytes.includes(0))) return undefined;
  const text = await reader.decode(bytes, path);
  return text?.includes('\ufffd') ? undefined : text;
}

const explained = <T>(name: string, reading: Promise<T>): Promise<T> =>
  reading.catch((error) => {
    throw error instanceof UserError
      ? error
      : new UserError(t`${name} could not be read: ${messageOf(error)}`);
  });

async function readMention(
  { path, lines }: Mention,
  name: string,
  reader: TextReader,
): Promise<AttachedFile> {
  const unsaved = reader.unsavedText(path);
  if (unsaved !== undefined) return textFile(name, unsaved, lines, ' (unsaved)');
  checkSize(name, (await stat(path)).size, FILE_LIMIT_MB);
  const bytes = await readFile(path);
  const mime = mediaTypeOf(bytes);
  if (mime) return { name, mime, bytes };
  const text = await reader.decode(bytes, path);
  if (text === undefined) throw notText(name);
  if (text.includes('\ufffd') && !isUtf8(bytes)) {
    throw new UserError(
      t`${name} is not in the encoding that the editor reads it with. Open it, use “Reopen with Encoding”, and send again.`,
    );
  }
  return textFile(name, text, lines);
}

function textFile(name: string, whole: string, lines?: Mention['lines'], remark = ''): AttachedFile {
  const all = lines ? whole.split(/(?<=\n)/) : [];
  if (lines && lines[0] > all.length) throw new UserError(t`${name} has no line ${lines[0]}.`);
  const bytes = Buffer.from(lines ? all.slice(lines[0] - 1, lines[1]).join('') : whole);
  checkSize(name, bytes.length, TEXT_LIMIT_MB);
  const controls = bytes.reduce((sum, byte) => sum + Number(byte < 9 || (byte > 13 && byte < 32)), 0);
  if (bytes.includes(0) || controls > bytes.length * MAX_CONTROL_SHARE) throw notText(name);
  const range = lines ? `:${lines[0]}-${Math.min(lines[1], all.length)}` : '';
  return { name: name + range + remark, mime: 'text/plain', bytes };
}

async function listFolder(path: string, name: string): Promise<AttachedFile> {
  const entries = await readdir(path, { withFileTypes: true });
  const names = entries.map((entry) => entry.name + (entry.isDirectory() ? '/' : '')).sort();
  const leftOut = names.length > MAX_LISTED ? [`… (+${names.length - MAX_LISTED})`] : [];
  const bytes = Buffer.from([...names.slice(0, MAX_LISTED), ...leftOut].join('\n'));
  return { name: `${name}/`, mime: 'text/plain', bytes };
}

const notText = (name: string) =>
  new UserError(
    t`${name} is neither text, an image nor a PDF, so a model cannot read it. Name it without the @.`,
  );

function checkSize(name: string, bytes: number, limit: number): void {
  if (bytes > limit * MEGABYTE)
    throw new UserError(
      t`${name} is over the limit of ${limit} MB. Name it without the @, and the agent can read it.`,
    );
}
