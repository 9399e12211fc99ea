import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import type { ScriptedCall } from '../script.ts';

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
  if (tool === 'read') return read(file);
  if (tool === 'edit') return edit(file, String(args.oldString), String(args.newString));
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, String(args.content));
  return 'Wrote file successfully.';
}

function read(file: string): string {
  const lines = readFileSync(file, 'utf8').trimEnd().split('\n');
  const content = lines.map((line, index) => `${index + 1}: ${line}`).join('\n');
  const end = `(End of file - total ${lines.length} lines)`;
  return `<path>${file}</path>\n<type>file</type>\n<content>\n${content}\n\n${end}\n</content>`;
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
