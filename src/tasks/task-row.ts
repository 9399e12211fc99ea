import type { Ability, Session } from '../model/session.ts';
import { isOutcome } from '../model/session.ts';
import { runOf, sessionIdOf, type Task } from '../model/task.ts';
import type { Turn } from '../model/turn.ts';

/** A task as clients see it. `session` is its run's, where a source has that. */
export function taskRow(task: Task, session?: Session, waitReason?: string): Session {
  const run = runOf(task);
  const state = run.heldReplies ? 'queued' : run.state;
  const { model } = run;
  return {
    id: task.id,
    source: 'task',
    formerId: run.sessionId,
    folder: task.project,
    title: task.title,
    state,
    detail: state === 'queued' ? waitReason : state === 'working' ? session?.detail : run.reason,
    choice: session?.choice ?? { model, agent: task.agent },
    updatedAt: task.updatedAt,
    can: abilitiesOf(task, run.sessionId ? session : undefined),
  };
}

function abilitiesOf(task: Task, session?: Session): Ability[] {
  const { state } = runOf(task);
  const whereOffered = (...abilities: Ability[]) => abilities.filter((each) => session?.can.includes(each));
  if (state === 'queued') return ['stop', 'reorder', 'rename'];
  if (state === 'working')
    return [
      'stop',
      'rename',
      ...whereOffered('delete', 'compose'),
      ...(session?.state === 'working' ? whereOffered('send') : []),
    ];
  return [
    'delete',
    'rename',
    ...(sessionIdOf(task) ? ['send' as const] : []),
    ...whereOffered('compose', 'fork', 'compact'),
  ];
}

/** What the record alone says of the latest turn. */
export function savedTurnOf(task: Task): Turn {
  const { state, reason, answer, turnId = task.id, followUp } = runOf(task);
  return {
    id: turnId,
    startedAt: task.writtenAt,
    prompt: followUp ?? task.prompt,
    parts: answer ? [{ kind: 'text', id: 'answer', text: answer }] : [],
    ...(isOutcome(state) && { outcome: state, reason }),
  };
}
