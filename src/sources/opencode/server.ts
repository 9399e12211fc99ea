import type { Agent, Policy } from '../../access/level-rules.ts';
import type { Rule } from '../../access/rules.ts';
import type { Model, SlashCommand } from '../../model/catalog.ts';
import type { Reply } from '../../model/reply.ts';
import type { Question, Subject } from '../../model/request.ts';
import type { Outcome } from '../../model/session.ts';
import type { Part, ToolCall, Usage } from '../../model/turn.ts';
import type { Env } from '../../platform/env.ts';
import type { SessionMark } from './session-mark.ts';

export type Generation = 1 | 2;

/** Every id in this file is OpenCode's own. The store's ids carry a prefix, as other sources share it. */
export const storeId = (id: string): string => `opencode:${id}`;
export const serverId = (id: string): string => id.slice(storeId('').length);

/** What an adapter gives its client. */
export interface Transport {
  readonly baseUrl: string;
  readonly headers: Record<string, string>;
  readonly fetch: typeof fetch;
}

/** Something that Patchbay tells an agent. */
export interface Notice {
  readonly text: string;
  /** Makes the notice count once, however often it is given. Any of OpenCode's ids will do. */
  readonly key?: string;
  /** `stop`: the turn is Stopped, whatever still comes of it. `resume`: it goes on, although it seems over. */
  readonly effect?: 'stop' | 'resume';
}

/** The user's refusal of a request, while it is put off. */
export interface Denial {
  readonly askId: string;
  readonly reason?: string;
}

export interface ModelRef {
  readonly providerID: string;
  readonly id: string;
  readonly variant?: string;
}

export interface SessionInfo {
  readonly id: string;
  readonly parentId?: string;
  readonly folder: string;
  readonly title: string;
  readonly updatedAt: number;
  readonly agent?: string;
  readonly model?: ModelRef;
  readonly rules: readonly Rule[];
  /** Present on sessions that Patchbay started. */
  readonly mark?: SessionMark;
  /** Those that were put off, whose requests may or may not still wait. */
  readonly denials?: readonly Denial[];
}

interface SessionDraft {
  readonly folder: string;
  readonly title?: string;
  readonly agent: Agent;
  readonly rules: readonly Rule[];
  readonly mark: SessionMark;
  readonly parentId?: string;
}

export interface Ending {
  readonly outcome: Outcome;
  readonly reason?: string;
}

export interface Retry {
  readonly attempt: number;
  readonly at: number;
  readonly reason: string;
}

/** A session at work. */
export interface Activity {
  readonly retry?: Retry;
  /** Set if the agent has ended its response, and only these commands of its own still run. */
  readonly background?: readonly string[];
}

export interface UserPrompt {
  readonly kind: 'prompt';
  readonly id: string;
  readonly at: number;
  readonly text: string;
  readonly attachments?: readonly string[];
}

/** Stands for the prompt of a compaction that the user asked for. */
export const COMPACT = '/compact';

/** One stretch of the agent's work. A turn ends as its last step says. */
export interface Step {
  readonly kind: 'step';
  readonly id: string;
  readonly at: number;
  readonly parts: readonly Part[];
  readonly ending?: Ending;
  readonly retry?: Retry;
  readonly usage?: Omit<Usage, 'context'>;
  /** A compaction's summary, which is the answer only in a turn that asked for one. */
  readonly isSummary?: boolean;
  /** The ids of the commands and subagents that it left running. The end of each wakes the model. */
  readonly starts?: readonly string[];
}

/** Something that came up during a turn or after it. It never begins one. */
export interface Aside {
  readonly kind: 'aside';
  readonly id: string;
  readonly at: number;
  readonly parts: readonly Part[];
  /** The id of the background work whose end this reports. */
  readonly settles?: string;
  /** `repeat`: OpenCode compacts, and may then store the turn's prompt a second time. */
  readonly effect?: Notice['effect'] | 'repeat';
}

export type Message = UserPrompt | Step | Aside;

export interface Paged<T> {
  readonly items: readonly T[];
  readonly older?: () => Promise<Paged<T>>;
}

/** Whoever reads on after one page may read them all, as a search does. 2.x gives no more at once. */
export const largerPage = (limit: number): number => Math.min(limit * 2, 200);

interface PendingBase {
  readonly id: string;
  readonly sessionId: string;
  /** The id of the transcript part that waits for the answer. */
  readonly callId?: string;
}

export interface PendingPermission extends PendingBase {
  readonly kind: 'permission';
  readonly permission: string;
  readonly patterns: readonly string[];
  /** The patterns that OpenCode proposes for "Always". */
  readonly always: readonly string[];
  /** Empty where only the tool call can tell what is asked. */
  readonly subjects: readonly Subject[];
}

export interface PendingQuestion extends PendingBase {
  readonly kind: 'question';
  readonly questions: readonly Question[];
  /** An MCP server asks its whole folder, so the session is Patchbay's choice. */
  readonly mcp?: { readonly server: string; readonly folder: string };
}

export type PendingRequest = PendingPermission | PendingQuestion;

export const mcpOf = (pending: PendingRequest): PendingQuestion['mcp'] =>
  pending.kind === 'question' ? pending.mcp : undefined;

/** "Always" is never passed on, because OpenCode would apply it to other sessions too. */
export type ServerAnswer = Exclude<Reply, { kind: 'always' }>;

export type SessionEvent = { readonly sessionId: string } & (
  | { readonly type: 'changed'; readonly info?: SessionInfo }
  /** It may be the subagent of a subtask command, whose parent says nothing of it. */
  | { readonly type: 'subagent' }
  | { readonly type: 'deleted' }
  /** Only a reason to look: status events come early, late and twice. */
  | { readonly type: 'status'; readonly status: 'started' | 'running' | 'unsure'; readonly ending?: Ending }
  | { readonly type: 'prompt'; readonly prompt: UserPrompt }
  | { readonly type: 'part'; readonly part: Part }
  | { readonly type: 'append'; readonly partId: string; readonly text: string }
  | { readonly type: 'call'; readonly partId: string; readonly update: (call: ToolCall) => ToolCall }
  /** A command has begun whose output comes in no event. */
  | { readonly type: 'shell'; readonly partId: string; readonly shellId: string }
  | { readonly type: 'asked'; readonly pending: PendingRequest }
  | { readonly type: 'answered'; readonly askId: string }
);

export type ServerEvent = SessionEvent | { readonly type: 'connected' };

export interface Attachment {
  readonly name: string;
  readonly mime: string;
  readonly url: string;
}

/** A message on its way. An agent or model that it names stays the session's from then on. */
interface Outgoing {
  readonly text: string;
  readonly command?: string;
  readonly attachments: readonly Attachment[];
  readonly agent?: string;
  readonly model?: ModelRef;
}

/** The ways to begin a turn, and what they can be given. */
export interface Composing {
  models(folder: string): Promise<Model[]>;
  commands(folder: string): Promise<SlashCommand[]>;
  prompt(session: SessionInfo, message: Outgoing): Promise<void>;
  compact(session: SessionInfo, model: ModelRef): Promise<void>;
  /** Copies the messages before this one, or all of them. */
  fork(session: SessionInfo, beforeId?: string): Promise<SessionInfo>;
}

/** A running OpenCode of either generation. */
export interface Server extends Composing {
  readonly heartbeatSeconds: number;
  /** Starts with `connected`, and ends or throws when the stream breaks. */
  events(onActivity: () => void): AsyncIterable<ServerEvent>;

  /** Loads the folder, so that its first prompt need not. */
  warm(folder: string): Promise<{ hasModel: boolean; isUnused?: boolean }>;
  policy(folder: string): Promise<Policy>;
  /** Newest first, subagents included. */
  sessions(folder: string, limit: number): Promise<Paged<SessionInfo>>;
  session(id: string): Promise<SessionInfo | undefined>;
  /** The newest messages, oldest first. */
  messages(session: SessionInfo, limit: number): Promise<Paged<Message>>;
  /** The folders in which a turn runs, as far as the server can tell without loading any. */
  busyFolders(): Promise<string[]>;
  /** The sessions at work, by id: those of this folder at least. */
  running(folder: string): Promise<Map<string, Activity>>;
  /** Whether a turn runs in any folder that has been in use since then. */
  hasRunningTurn?(since: number): Promise<boolean>;
  /** Undefined if the server cannot list them. Events then tell all that is known. */
  pendingRequests(folder: string): Promise<PendingRequest[] | undefined>;
  /** What a running command has printed since the cursor. */
  shellOutput?(folder: string, shellId: string, cursor: number): Promise<{ output: string; cursor: number }>;

  create(draft: SessionDraft): Promise<SessionInfo>;
  setRules(session: SessionInfo, rules: readonly Rule[]): Promise<void>;
  setMark(session: SessionInfo, mark: SessionMark): Promise<void>;
  /** Replaces the environment of the session's commands, until the server restarts. */
  setEnvironment?(session: SessionInfo, env: Env): Promise<void>;
  /** Gives the model a notice at its next step, without making it take one. */
  tell(session: SessionInfo, notice: Notice): Promise<void>;
  /** Keeps put-off denials with the session, for the next engine. */
  setDenials(session: SessionInfo, denials: readonly Denial[]): Promise<void>;
  /** Rejects this permission and all others of its session, and lets the turn go on with the reasons. */
  denyAll(session: SessionInfo, pending: PendingRequest, reasons: string): Promise<boolean>;
  /** Takes the turn up again, where `denyAll` cannot help ending it. */
  resume?(session: SessionInfo): Promise<void>;
  /** False if the request no longer waits. */
  answer(session: SessionInfo, pending: PendingRequest, answer: ServerAnswer): Promise<boolean>;
  /** Clears a request that outlived its turn, if the server has kept it. */
  discard(session: SessionInfo, pending: PendingRequest): Promise<unknown>;
  /** Ends the turns of a session and of the subagents that follow it in the list. */
  stop(family: readonly SessionInfo[]): Promise<void>;
  rename(session: SessionInfo, title: string): Promise<void>;
  remove(session: SessionInfo): Promise<void>;
}
