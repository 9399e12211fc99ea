import type { FileEdit } from './edit.ts';

interface RequestBase {
  /** Unique across sources. */
  readonly id: string;
  /** The session that asks, which may be a subagent. */
  readonly sessionId: string;
}

/** One thing that a permission would let the agent do. */
export interface Subject {
  /** Completes "wants to …": "run", "edit", "read". */
  readonly verb: string;
  /** The whole command, path or URL. */
  readonly target: string;
  /** The proposed edit, as a unified diff. */
  readonly patch?: string;
  readonly edits?: readonly FileEdit[];
  readonly isCommand?: boolean;
}

export interface PermissionRequest extends RequestBase {
  readonly kind: 'permission';
  readonly subjects: readonly Subject[];
  /** Says why the source cannot tell what is asked. The subjects are then only candidates. */
  readonly doubt?: string;
  /** Anything else to know before deciding. */
  readonly note?: string;
  /** All that "Always" would allow, and for how long. Absent where it is not offered. */
  readonly alwaysReach?: string;
  readonly takesReason: boolean;
}

export interface Question {
  readonly header: string;
  readonly text: string;
  readonly options: readonly { readonly label: string; readonly description?: string }[];
  readonly multiple: boolean;
}

export interface QuestionRequest extends RequestBase {
  readonly kind: 'question';
  readonly questions: readonly Question[];
}

export type Request = PermissionRequest | QuestionRequest;
