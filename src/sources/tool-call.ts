import { parsePatch } from 'diff';
import * as z from 'zod/mini';
import { t } from '../common/l10n.ts';
import type { FileEdit } from '../model/edit.ts';
import type { Subject } from '../model/request.ts';
import type { ToolAction, ToolCall } from '../model/turn.ts';
import { editsIn, withReport } from './edits.ts';
import { patchAgainstDisk, patchOf } from './proposed-patch.ts';
import { searchResultsIn } from './search-results.ts';

interface KnownTool {
  readonly action: ToolAction;
  readonly verb: string;
  /** The input fields that can name what it acts on. */
  readonly fields: readonly string[];
}

const FILE = ['filePath', 'path'];
const COMMAND: KnownTool = { action: 'command', verb: t`run`, fields: ['command'] };
const SUBAGENT: KnownTool = { action: 'subagent', verb: t`start a subagent for`, fields: ['description'] };
const PATCH: KnownTool = { action: 'edit', verb: t`apply the patch`, fields: ['patchText'] };

/** OpenCode's built-in tools, under their 1.x and 2.x names. HRack passes the 1.x ones through. */
const KNOWN_TOOLS = new Map<string, KnownTool>([
  ['bash', COMMAND],
  ['shell', COMMAND],
  ['task', SUBAGENT],
  ['subagent', SUBAGENT],
  ['patch', PATCH],
  ['apply_patch', PATCH],
  ['edit', { action: 'edit', verb: t`edit`, fields: FILE }],
  ['write', { action: 'edit', verb: t`write`, fields: FILE }],
  ['read', { action: 'read', verb: t`read`, fields: FILE }],
  ['glob', { action: 'search', verb: t`list files matching`, fields: ['pattern'] }],
  ['grep', { action: 'search', verb: t`search for`, fields: ['pattern'] }],
  ['webfetch', { action: 'web', verb: t`fetch`, fields: ['url'] }],
  ['websearch', { action: 'web', verb: t`search the web for`, fields: ['query'] }],
  ['question', { action: 'question', verb: t`ask`, fields: [] }],
  ['todowrite', { action: 'todo', verb: t`update its to-do list`, fields: [] }],
]);

const Todos = z.object({ todos: z.array(z.object({ content: z.string(), status: z.string() })) });
const Questions = z.object({ questions: z.array(z.object({ question: z.string() })) });

/** A tool call as it begins, whichever source reported it. */
export function beginCall(id: string, name: string, input: unknown = {}): ToolCall {
  const { action = 'other', fields = [] } = KNOWN_TOOLS.get(name) ?? {};
  const subject = fields.map((field) => textField(input, field)).find(Boolean) ?? '';
  const edits = action === 'edit' ? editsIn(subject, input) : undefined;
  return {
    kind: 'tool',
    id,
    name,
    action,
    subject:
      action === 'question' ? (Questions.safeParse(input).data?.questions[0]?.question ?? '') : subject,
    input: typeof input === 'string' ? input : (JSON.stringify(input, null, 2) ?? ''),
    status: 'running',
    output: '',
    edits,
    patch: patchOfOnly(name, edits),
    workdir: action === 'command' ? textField(input, 'workdir') : undefined,
    todos:
      action === 'todo'
        ? Todos.safeParse(input).data?.todos.map(({ content, status }) => ({ text: content, status }))
        : undefined,
  };
}

type Progress = Pick<ToolCall, 'status' | 'output' | 'exitCode' | 'resultInfo' | 'patch' | 'subagentId'>;

/** A call with what its source has said of it since. `patch` is the source's own diff. */
export function advanceCall(call: ToolCall, progress: Progress): ToolCall {
  const { status, output, resultInfo, patch } = progress;
  const edits = call.edits && resultInfo ? withReport(call.edits, resultInfo, patch) : call.edits;
  return {
    ...call,
    ...progress,
    edits,
    patch: patch || (resultInfo?.isNewFile ? patchOfOnly(call.name, edits) : call.patch),
    results: call.action === 'search' && status === 'done' ? searchResultsIn(output) : undefined,
  };
}

/** The patch tool's input is its own best picture. */
const patchOfOnly = (name: string, [edit]: readonly FileEdit[] = []) =>
  edit && KNOWN_TOOLS.get(name) !== PATCH ? patchOf(edit) : undefined;

/** What allowing this call would let the agent do. */
export function subjectOf({ name, action, subject, input, edits, patch }: ToolCall, folder: string): Subject {
  const verb = KNOWN_TOOLS.get(name)?.verb;
  if (!verb || !subject) return { verb: t`use ${name} with`, target: input };
  if (action === 'command') return commandSubject(subject);
  const real = patch && edits?.[0] && patchAgainstDisk(folder, edits[0]);
  return { verb, target: subject, patch: real ?? patch, edits };
}

export const commandSubject = (command: string): Subject => ({
  verb: t`run`,
  target: command,
  isCommand: true,
});

/** One file of an edit that OpenCode asks about, with OpenCode's own diff. */
export function fileSubject(file: {
  path: string;
  patch?: string;
  isDeleted?: boolean;
  movedTo?: string;
}): Subject {
  const { path, patch, isDeleted, movedTo } = file;
  const verb = movedTo ? t`move` : isDeleted ? t`delete` : t`edit`;
  const subject = { verb, target: movedTo ? `${path} → ${movedTo}` : path, patch };
  if (patch === undefined) return subject;
  if (isDeleted) return { ...subject, edits: [{ kind: 'delete', path }] };
  return {
    ...subject,
    edits: [
      { kind: 'update', path: originOf(patch) ?? path, patch, replacements: [], movedTo: movedTo ?? path },
    ],
  };
}

/** On 2.x the diff's own heading is the only place that names the file that a move starts from. */
const originOf = (patch: string) => parsePatch(patch.replace(/^@@[\s\S]*/m, ''))[0]?.oldFileName;

function textField(input: unknown, field: string): string | undefined {
  const value = input instanceof Object ? Reflect.get(input, field) : undefined;
  return typeof value === 'string' ? value : undefined;
}
