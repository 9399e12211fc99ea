import * as z from 'zod/mini';
import type { FileEdit, Replacement, ToolResultInfo } from '../model/edit.ts';
import type { ToolCall } from '../model/turn.ts';
import { parseJson } from '../platform/json.ts';

const text = z.optional(z.string());
const Input = z.object({
  content: text,
  oldString: text,
  newString: text,
  replaceAll: z.optional(z.boolean()),
  patchText: text,
});

export const resultInfoOf = (endedAt: number, existed?: boolean): ToolResultInfo => ({
  endedAt,
  isNewFile: existed === undefined ? undefined : !existed,
});

/** 2.x tells only in words whether a write found a file. 1.x says "Wrote" either way, and has a field. */
export const existedBy = (output: string): boolean | undefined =>
  output.startsWith('Wrote file') || (output.startsWith('Created file') ? false : undefined);

/** The files that a call of `edit`, `write` or `patch` changes, as far as its input tells. */
export function editsIn(path: string, input: unknown): FileEdit[] {
  // HRack turns an input over its limit into a string with the middle left out.
  const fields = Input.safeParse(typeof input === 'string' ? parseJson(input) : input).data;
  if (!fields) return [{ kind: 'cut', path: /"filePath\\*":\\*"([^"\\]+)\\*"/.exec(`${input}`)?.[1] ?? '' }];

  const { content, oldString, newString, replaceAll, patchText } = fields;
  if (patchText !== undefined) return editsOfPatch(patchText);
  if (!path) return [];
  if (content !== undefined) return [{ kind: 'write', path, content }];
  if (oldString === undefined || newString === undefined) return [];
  // This is how 1.x makes a file with its edit tool. It refuses if the file exists.
  if (oldString === '') return [{ kind: 'write', path, content: newString, isNewFile: true }];
  return [
    {
      kind: 'update',
      path,
      replacements: [{ oldText: oldString, newText: newString, isEverywhere: replaceAll }],
    },
  ];
}

/** Adds what OpenCode said of a finished call. It reports one diff for each file, in order. */
export function withReport(
  edits: readonly FileEdit[],
  { isNewFile }: ToolResultInfo,
  patch = '',
): FileEdit[] {
  const patches = patch ? patch.split(/(?<=\n)(?=Index: )/) : [];
  return edits.map((edit, index) => {
    if (edit.kind === 'write') return { ...edit, isNewFile: edit.isNewFile ?? isNewFile };
    return edit.kind !== 'cut' && patches.length === edits.length ? { ...edit, patch: patches[index] } : edit;
  });
}

/** What 1.x and 2.x put around the numbered lines of a file that was read to its end. */
const WHOLE_READS = [
  /^<path>.*\n<type>file<\/type>\n<content>\n(?<lines>[\s\S]*?)\n\n\(End of file - total (?<total>\d+) lines\)\n<\/content>/,
  /^Read file .*, lines 1-(?<total>\d+)\n(?<lines>[\s\S]*)$/,
];

/** The text of a file that a call of `read` shows whole. Neither generation tells how the last line ends. */
export function textReadBy({ action, output }: ToolCall): string | undefined {
  if (action !== 'read' || /\ufffd|\(line truncated to \d+ chars\)/.test(output)) return undefined;
  const found = WHOLE_READS.map((pattern) => pattern.exec(output)?.groups).find(Boolean);
  const lines = found?.lines?.split('\n') ?? [];
  const isWhole =
    `${lines.length}` === found?.total && lines.every((line, index) => line.startsWith(`${index + 1}: `));
  return isWhole ? lines.map((line) => `${line.slice(line.indexOf(' ') + 1)}\n`).join('') : undefined;
}

/** Reads the "*** Begin Patch" format. */
function editsOfPatch(patchText: string): FileEdit[] {
  const sections = patchText.split(/(?<=\n)(?=\*\*\* (?:Add|Update|Delete) File:)/).slice(1);
  return sections.map((section) => {
    const [heading = '', ...lines] = section.split(/\r?\n/);
    const path = afterColon(heading);
    if (heading.startsWith('*** Delete')) return { kind: 'delete', path };
    if (heading.startsWith('*** Add')) return { kind: 'write', path, content: sideOf(lines, /^\+/) };
    const move = lines.find((line) => line.startsWith('*** Move to:'));
    return { kind: 'update', path, movedTo: move && afterColon(move), replacements: replacementsOf(section) };
  });
}

const afterColon = (line: string) => line.slice(line.indexOf(':') + 1).trim();

const sideOf = (lines: readonly string[], marks: RegExp) =>
  lines.flatMap((line) => (marks.test(line) ? `${line.slice(1)}\n` : [])).join('');

const replacementsOf = (section: string): Replacement[] =>
  section
    .split(/\n@@.*/)
    .map((chunk) => chunk.split(/\r?\n/))
    .map((lines) => ({ oldText: sideOf(lines, /^[ -]/), newText: sideOf(lines, /^[ +]/) }))
    .filter(({ oldText, newText }) => oldText !== newText);
