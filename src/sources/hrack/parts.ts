import { t } from '../../common/l10n.ts';
import type { Part, ToolCall } from '../../model/turn.ts';
import { advanceCall, beginCall } from '../tool-call.ts';
import { type Delta, LIMITS, type Tool } from './protocol.ts';

const ABORTED = /^(?:Tool execution (?:aborted|was interrupted)|(?:Task c|C)ancelled$)/;
const ABORTED_COMMAND = /\nUser aborted the command\n<\/(?:shell_)?metadata>\s*$/;
const CUT = t`HRack left out part of this turn because of its size. The tab in HRack shows all of it.`;

export const isUnfinished = (tool: Tool): boolean => tool.output === undefined && tool.error === undefined;

export const toolsIn = (parts: readonly Part[]): ToolCall[] => parts.filter((part) => part.kind === 'tool');

export const textIn = (parts: readonly Part[]): string =>
  parts.map((part) => (part.kind === 'text' ? part.text : '')).join('');

export const notice = (id: string, text: string): Part => ({ kind: 'notice', id, text });

/** HRack loses the order of text and tools. Text most often follows finished calls and leads to open ones. */
export function withDelta(parts: readonly Part[], { text, tools, truncated }: Delta): Part[] {
  const added: Part[] = [
    ...tools.filter((tool) => !isUnfinished(tool)).map(toCall),
    ...(text ? [{ kind: 'text', id: `text-${parts.length}`, text } as const] : []),
    ...tools.filter(isUnfinished).map(toCall),
    ...(truncated ? [notice('cut', CUT)] : []),
  ];
  return [...new Map([...parts, ...added].map((part) => [part.id, part])).values()];
}

/** Like `withDelta`, for a delta that starts at the turn's beginning and so repeats what is held. */
export function withWhole(parts: readonly Part[], whole: Delta): Part[] {
  const held = textIn(parts);
  return withDelta(parts, {
    ...whole,
    text: whole.text.startsWith(held) ? whole.text.slice(held.length) : '',
  });
}

/** `truncated` also marks a shortened output. Whole calls go only from a delta that is near a limit. */
export const mayLackTools = (delta: Delta): boolean =>
  delta.truncated === true &&
  (delta.tools.length >= LIMITS.deltaTools ||
    Buffer.byteLength(JSON.stringify(delta)) > LIMITS.deltaBytes / 2);

/** Esc makes a command end as if it had succeeded, but for a last line that says so. */
export const wasAborted = ({ name, output, error }: Tool): boolean =>
  ABORTED.test(error ?? '') ||
  (name === 'bash' && typeof output === 'string' && ABORTED_COMMAND.test(legible(output).slice(-100)));

function toCall(tool: Tool): ToolCall {
  const result = tool.error ?? tool.output ?? '';
  return advanceCall(beginCall(tool.callId, tool.name, tool.input), {
    status: tool.error !== undefined || wasAborted(tool) ? 'failed' : isUnfinished(tool) ? 'running' : 'done',
    output: typeof result === 'string' ? legible(result) : JSON.stringify(result, null, 2),
  });
}

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };

/** A long output comes JSON-encoded, up to twice, and with its middle cut out, so JSON.parse cannot undo it. */
function legible(output: string): string {
  if (!/^".*\n…\n.*"$/.test(output)) return output;
  return legible(output.slice(1, -1).replace(/\\(.)/g, (escaped, letter) => ESCAPES[letter] ?? escaped));
}
