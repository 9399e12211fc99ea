import { createPatch } from 'diff';
import * as z from 'zod/mini';
import { t } from '../core/l10n.ts';
import { type Subject, VERBS } from '../core/request.ts';
import type { ToolAction, ToolCall } from '../core/turn.ts';

interface KnownTool {
  readonly action: ToolAction;
  readonly verb: string;
  /** The input fields that can name what it acts on. */
  readonly fields: readonly string[];
}

const FILE = ['filePath', 'path'];
const COMMAND: KnownTool = { action: 'command', verb: VERBS.run, fields: ['command'] };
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
  ['edit', { action: 'edit', verb: VERBS.edit, fields: FILE }],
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

/** The part of a tool call that follows from its name and input, whichever source reported it. */
export function describeTool(
  name: string,
  input: unknown,
): Pick<ToolCall, 'kind' | 'name' | 'action' | 'subject' | 'input' | 'patch' | 'todos'> {
  const known = KNOWN_TOOLS.get(name);
  const subject = known?.fields.map((field) => textField(input, field)).find(Boolean) ?? '';
  return {
    kind: 'tool',
    name,
    action: known?.action ?? 'other',
    subject:
      known?.action === 'question'
        ? (Questions.safeParse(input).data?.questions[0]?.question ?? '')
        : subject,
    todos:
      known?.action === 'todo'
        ? Todos.safeParse(input).data?.todos.map(({ content, status }) => ({ text: content, status }))
        : undefined,
    input: typeof input === 'string' ? input : (JSON.stringify(input, null, 2) ?? ''),
    patch: known?.action === 'edit' ? proposedPatch(subject, input) : undefined,
  };
}

/** What allowing this call would let the agent do. */
export function subjectOf(call: Pick<ToolCall, 'name' | 'subject' | 'input' | 'patch'>): Subject {
  const verb = KNOWN_TOOLS.get(call.name)?.verb;
  if (verb && call.subject) return { verb, target: call.subject, patch: call.patch };
  return { verb: t`use ${call.name} with`, target: call.input };
}

/** Built from the input alone, so its line numbers are not the file's. */
function proposedPatch(path: string, input: unknown): string | undefined {
  const after = textField(input, 'newString') ?? textField(input, 'content');
  if (after === undefined) return undefined;
  const before = textField(input, 'oldString') ?? '';
  return createPatch(path, before, after, undefined, undefined, { maxEditLength: 2000 });
}

function textField(input: unknown, field: string): string | undefined {
  const value = input instanceof Object ? Reflect.get(input, field) : undefined;
  return typeof value === 'string' ? value : undefined;
}
