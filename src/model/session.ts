import { t } from '../common/l10n.ts';
import type { Choice } from './catalog.ts';

/** `new` is a session that has no message yet, and exists only in its window. */
type SourceId = 'opencode' | 'hrack' | 'task' | 'new';

export const OUTCOMES = ['done', 'failed', 'stopped', 'interrupted', 'incomplete'] as const;

/** How a turn ended. `done` is only for a turn that its source said finished well. */
export type Outcome = (typeof OUTCOMES)[number];

export type SessionState = 'queued' | 'working' | 'needs-you' | 'idle' | Outcome;

/** What a session can do right now. Views offer exactly this and never look at the source. */
export type Ability =
  | 'send'
  | 'stop'
  | 'rename'
  | 'close'
  | 'delete'
  | 'request-mode'
  | 'reorder'
  | 'fork'
  | 'compact'
  /** Takes a choice of model and agent, files and commands along with a message. */
  | 'compose';

export interface Session {
  /** Unique across sources. */
  readonly id: string;
  readonly source: SourceId;
  /** Spelled so that this machine can open it. */
  readonly folder: string;
  readonly title: string;
  readonly state: SessionState;
  /** Why it is in that state, and what to do about it: an error, a retry, a limit. */
  readonly detail?: string;
  /** Set on a subagent. */
  readonly parentId?: string;
  /** On an OpenCode session: the task that it was made for. */
  readonly taskId?: string;
  /** On a task: its session, under whose id release 0.1 kept its draft and its tab. */
  readonly formerId?: string;
  readonly choice?: Choice;
  readonly updatedAt: number;
  readonly can: readonly Ability[];
}

export const STATE_LABELS: Record<SessionState, string> = {
  queued: t`Queued`,
  working: t`Working`,
  'needs-you': t`Needs you`,
  idle: t`Idle`,
  done: t`Done`,
  failed: t`Failed`,
  stopped: t`Stopped`,
  interrupted: t`Interrupted`,
  incomplete: t`Incomplete`,
};

export const isActive = (state: SessionState): boolean =>
  state === 'queued' || state === 'working' || state === 'needs-you';

export const isOutcome = (state: SessionState): state is Outcome => state !== 'idle' && !isActive(state);

export const isTask = (session?: Session): boolean => session?.source === 'task';

export const badgeOf = (session: Session): string | undefined =>
  isTask(session) ? t`Task` : session.source === 'hrack' ? 'HRack' : undefined;

export const canRetry = (session: Session): boolean =>
  isTask(session) && isOutcome(session.state) && session.state !== 'done';

export const canContinue = (session: Session): boolean =>
  session.state === 'interrupted' && session.can.includes('send');

/** A message for a session that is at work waits for its turn. */
export const takesMessages = ({ can, state }: Session): boolean =>
  can.includes('send') || (isActive(state) && can.includes('compose'));
