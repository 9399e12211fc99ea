import { UserError } from '../common/errors.ts';
import type { Run, Task, TaskResult } from '../model/task.ts';

/** What a runner is given for one task. */
export interface RunContext {
  readonly task: Task;
  /** Asks the runner to stop the agent. */
  readonly signal: AbortSignal;
  /** Puts the run's session on disk. The prompt may leave once this has resolved, and not before. */
  recordSession(session: Pick<Run, 'sessionId' | 'oneShot'>): Promise<void>;
  /** For a session that never got the prompt. */
  forgetSession(): Promise<void>;
}

export type RunEnding = TaskResult & Pick<Run, 'turnId' | 'followUp'>;

/** Rejects only if no agent has had the prompt. A task that already has a session is followed, not run. */
export type Runner = (context: RunContext) => Promise<RunEnding>;

/** The task cannot start yet. It goes back into the queue until this promise resolves. */
export class Postponed extends UserError {
  constructor(
    reason: string,
    readonly until: Promise<unknown>,
  ) {
    super(reason);
  }
}

/** The server went before it had the prompt, so another try cannot run the task twice. */
export class FalseStart extends UserError {}
