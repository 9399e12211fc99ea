import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import type { ScriptedCall } from '../script.ts';

const BOM = '\ufeff';

const isInside = (folder: string, path: string) =>
  `${resolve(folder, path)}${sep}`.startsWith(`${folder}${sep}`);

/** What OpenCode asks for, in order, when bash and edit are set to "ask". */
export function permissionsFor({ tool, args = {} }: ScriptedCall, folder: string): string[] {
  const paths = String(args.command ?? '').match(/(?<=\s)\/\S+/g) ?? [String(args.filePath ?? '.')];
  const outside = paths.every((path) => isInside(folder, path)) ? [] : ['external_directory'];
  if (tool === 'bash') return [...outside, 'bash'];
  return tool === 'edit' || tool === 'write' ? [...outside, 'edit'] : outside;
}

/** What an approval with `remember` goes on allowing. */
export const patternOf = (permission: string, { args }: ScriptedCall): string =>
  permission === 'bash' ? `bash ${String(args?.command).split(' ')[0]}` : permission;

/** Reads and edits real files, though only inside the tab's folder. It never runs a command. */
export function runTool({ tool, args = {} }: ScriptedCall, folder: string): string {
  if (tool === 'bash') {
    const echoed = /^echo (.*)/s.exec(String(args.command))?.[1];
    return echoed === undefined ? '(no output)' : `${echoed}\n`;
  }
  if (!['read', 'edit', 'write'].includes(tool)) return 'ok';
  const file = resolve(folder, String(args.filePath));
  if (!isInside(folder, file)) throw new Error("The stand-in touches nothing outside the tab's folder.");
  if (tool === 'read') return read(file, Number(args.offset || 1), Number(args.limit ?? 2000));
  if (tool === 'edit') return edit(file, String(args.oldString), String(args.newString));
  mkdirSync(dirname(file), { recursive: true });
  const hadMark = existsSync(file) && readFileSync(file, 'utf8').startsWith(BOM);
  const content = String(args.content);
  writeFileSync(file, hadMark && !content.startsWith(BOM) ? BOM + content : content);
  return 'Wrote file successfully.';
}

/** It shows no byte order mark, no kind of line ending, and not whether the last line has one. */
function read(file: string, offset: number, limit: number): string {
  if (!existsSync(file)) throw new Error(`File not found: ${file}`);
  const lines = new TextDecoder().decode(readFileSync(file)).split(/\r\n|\r|\n/);
  if (lines.at(-1) === '') lines.pop();
  const wanted = lines
    .slice(offset - 1, offset - 1 + limit)
    .map((line) => (line.length > 2000 ? `${line.slice(0, 2000)}... (line truncated to 2000 chars)` : line));
  let bytes = -1;
  const shown = wanted.filter((line) => {
    bytes += Buffer.byteLength(line) + 1;
    return bytes <= 50 * 1024;
  });
  const last = offset + shown.length - 1;
  const next = `Use offset=${last + 1} to continue.`;
  let end = `End of file - total ${lines.length} lines`;
  if (last < lines.length) end = `Showing lines ${offset}-${last} of ${lines.length}. ${next}`;
  if (shown.length < wanted.length) end = `Output capped at 50 KB. Showing lines ${offset}-${last}. ${next}`;
  const content = shown.map((line, index) => `${offset + index}: ${line}`).join('\n');
  return `<path>${file}</path>\n<type>file</type>\n<content>\n${content}\n\n(${end})\n</content>`;
}

function edit(file: string, before: string, after: string): string {
  const text = readFileSync(file, 'utf8');
  if (!text.includes(before)) throw new Error('Could not find oldString in the file.');
  writeFileSync(
    file,
    text.replace(before, () => after),
  );
  return 'Edit applied successfully.';
}
