import type { FileEdit, ToolResultInfo } from './edit.ts';
import type { Outcome } from './session.ts';

interface TextPart {
  /** A `notice` is Patchbay's own remark, such as where a source cut the text. */
  readonly kind: 'text' | 'reasoning' | 'notice';
  readonly id: string;
  readonly text: string;
}

export type ToolAction =
  'command' | 'edit' | 'read' | 'search' | 'web' | 'subagent' | 'question' | 'todo' | 'other';

/** A line of a search's output: a file, a matching line of one, or a remark. */
export interface SearchResult {
  readonly text?: string;
  readonly path?: string;
  readonly line?: number;
}

export interface ToolCall {
  readonly kind: 'tool';
  readonly id: string;
  readonly name: string;
  readonly action: ToolAction;
  /** What it acts on: the command, file, pattern or URL. Empty until the input is known. */
  readonly subject: string;
  readonly input: string;
  readonly status: 'running' | 'done' | 'failed';
  /** The result so far, or the error of a failed call. */
  readonly output: string;
  readonly exitCode?: number;
  /** What an edit changes, as a unified diff. */
  readonly patch?: string;
  /** What an edit does to each file, with the paths that the agent gave. */
  readonly edits?: readonly FileEdit[];
  readonly resultInfo?: ToolResultInfo;
  /** Where a command runs, if not in the session's folder. */
  readonly workdir?: string;
  readonly results?: readonly SearchResult[];
  readonly subagentId?: string;
  readonly todos?: readonly { readonly text: string; readonly status: string }[];
}

export type Part = TextPart | ToolCall;

export interface Usage {
  readonly model: string;
  readonly endedAt: number;
  readonly tokens: number;
  /** In US dollars. */
  readonly cost: number;
  /** How many tokens the conversation took up at its last step. */
  readonly context: number;
}

export interface TurnHead {
  readonly id: string;
  /** Orders the turns of a session. */
  readonly startedAt: number;
  /** Absent where the source does not tell what was typed. */
  readonly prompt?: string;
  /** Absent while the turn runs. */
  readonly outcome?: Outcome;
  /** Why it did not end as `done`. */
  readonly reason?: string;
  readonly usage?: Usage;
  /** The names of the files and images that went with the prompt. */
  readonly attachments?: readonly string[];
}

export interface Turn extends TurnHead {
  readonly parts: readonly Part[];
}

/** All that the agent said, in order. An answer is often spread over several messages. */
export const answerIn = (parts: readonly Part[]): string =>
  parts.flatMap((part) => (part.kind === 'text' && part.text.trim() ? part.text : [])).join('\n\n');
