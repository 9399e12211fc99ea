import { readFileSync, statSync } from 'node:fs';
import { structuredPatch } from 'diff';
import { t } from '../common/l10n.ts';
import type { FileEdit } from '../model/edit.ts';
import { locate } from '../platform/real-path.ts';

const MAX_CHANGED_LINES = 2000;
const MAX_FILE_BYTES = 8 * 2 ** 20;

/** An edit as a diff, from the call's input alone. It has no line numbers, which only the file could give. */
export function patchOf(edit: FileEdit): string | undefined {
  if (edit.kind === 'update' && edit.replacements[0])
    return diffOf(edit.replacements[0].oldText, edit.replacements[0].newText);
  if (edit.kind !== 'write') return undefined;
  if (edit.isNewFile) return diffOf('', edit.content);
  return `@@ ${t`The whole file, in place of any that was there`}\n${marked(' ', edit.content)}`;
}

/** A write that has yet to happen, as a diff against the file. Undefined if that cannot be read. */
export function patchAgainstDisk(folder: string, edit: FileEdit): string | undefined {
  if (edit.kind !== 'write') return undefined;
  try {
    const file = locate(folder, edit.path);
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats && (!stats.isFile() || stats.size > MAX_FILE_BYTES)) return undefined;
    return diffOf(stats ? readFileSync(file, 'utf8') : '', edit.content);
  } catch {
    return undefined;
  }
}

function diffOf(before: string, after: string): string {
  const options = { maxEditLength: MAX_CHANGED_LINES };
  const hunks = structuredPatch('', '', asLines(before), asLines(after), '', '', options)?.hunks;
  if (!hunks) return `@@\n${marked('-', before)}${marked('+', after)}`;
  return hunks.map(({ lines }) => `@@\n${lines.join('\n')}\n`).join('');
}

/** A piece of a line is shown as a line, since nothing says that the file ends there. */
function asLines(text: string): string {
  const plain = text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
  return plain === '' || plain.endsWith('\n') ? plain : `${plain}\n`;
}

const marked = (mark: string, text: string) => asLines(text).replace(/[^\n]*\n/g, `${mark}$&`);
