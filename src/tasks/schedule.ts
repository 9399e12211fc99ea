import { t } from '../common/l10n.ts';
import { folderName, isInside } from '../common/paths.ts';
import { isActive } from '../model/session.ts';
import { runOf, type Task } from '../model/task.ts';

export type Decision =
  { readonly kind: 'start' } | { readonly kind: 'wait' | 'give-up'; readonly reason: string };

/** A task that is `asking` the user has given up its place. Once answered it is `returning`, until it has one again. */
export type Phase = 'queued' | 'running' | 'asking' | 'returning';

/** All that the order of the queue depends on. */
export interface QueueState {
  readonly active: readonly Task[];
  readonly concurrency: number;
  taskOf(id: string): Task | undefined;
  phaseOf(task: Task): Phase;
  /** Why a queued task cannot start, whatever the others do. */
  obstacleOf(task: Task): string | undefined;
}

/** The places that running tasks hold, and whether there is one more. */
export class Places {
  readonly #holders: Task[];

  constructor(private readonly state: QueueState) {
    this.#holders = state.active.filter((task) => state.phaseOf(task) === 'running');
  }

  hasRoomFor({ id, project, concurrency = Infinity }: Task): boolean {
    const others = this.#holders.filter((holder) => holder.id !== id);
    return (
      others.length < this.state.concurrency &&
      others.filter((each) => isInside(each.project, project) || isInside(project, each.project)).length <
        concurrency
    );
  }

  give(task: Task): Decision {
    this.#holders.push(task);
    return { kind: 'start' };
  }
}

/** What is to become of each task that wants a place. Those that gave theirs up to wait for the user go first. */
export function schedule(state: QueueState): [Task, Decision][] {
  const places = new Places(state);
  const byRank = state.active.toSorted((a, b) => a.rank - b.rank);
  const inPhase = (phase: Phase) => byRank.filter((task) => state.phaseOf(task) === phase);
  /** A task that waits for a file is ahead too, so that edits to one file keep their order. */
  const ahead = byRank.filter((task) => state.phaseOf(task) !== 'queued');
  const wait = (reason: string): Decision => ({ kind: 'wait', reason });

  const resume = (task: Task) =>
    places.hasRoomFor(task)
      ? places.give(task)
      : wait(t`Your answer is sent as soon as a running task makes room.`);

  function start(task: Task): Decision {
    const first = task.after ? state.taskOf(task.after) : undefined;
    if (first && isActive(runOf(first).state)) return wait(t`Runs after “${first.title}”.`);
    if (task.after && (!first || runOf(first).state !== 'done')) {
      const name = first ? `“${first.title}”` : t`another task`;
      return { kind: 'give-up', reason: t`It was to run after ${name}, which did not get done.` };
    }
    const [obstacle, clash] = [state.obstacleOf(task), fileClashOf(task, ahead)];
    ahead.push(task);
    if (obstacle) return wait(obstacle);
    if (!places.hasRoomFor(task)) return wait(t`Waits for a running task to end.`);
    return clash ? wait(t`Waits for “${clash.title}”, which may edit ${clash.name} too.`) : places.give(task);
  }

  return [
    ...inPhase('returning').map((task): [Task, Decision] => [task, resume(task)]),
    ...inPhase('queued').map((task): [Task, Decision] => [task, start(task)]),
  ];
}

/** The first of the others that may edit one of this task's files. */
export function fileClashOf(
  task: Task,
  others: readonly Task[],
): { title: string; name: string } | undefined {
  if (task.access === 'read') return undefined;
  for (const { id, title, access, files } of others) {
    if (id === task.id || access === 'read') continue;
    const file = task.files.find((mine) =>
      files.some((theirs) => isInside(mine, theirs) || isInside(theirs, mine)),
    );
    if (file) return { title, name: folderName(file) };
  }
  return undefined;
}

/** Whether `task` is `other`, or runs after it however indirectly. */
export function follows(taskOf: QueueState['taskOf'], task: Task | undefined, other: Task): boolean {
  // A set's walk takes in what is added meanwhile, and ends even if damaged records make a circle.
  const chain = new Set([task]);
  for (const each of chain) chain.add(taskOf(each?.after ?? ''));
  return chain.values().some((each) => each?.id === other.id);
}
