import { t } from '../common/l10n.ts';
import { folderName, isInside } from '../common/paths.ts';
import { isActive } from '../model/session.ts';
import type { Task } from './task.ts';

export type Decision =
  { readonly kind: 'start' } | { readonly kind: 'wait' | 'give-up'; readonly reason: string };

/** What is to become of each queued task now, in the order of the queue. */
export function schedule(tasks: ReadonlyMap<string, Task>, concurrency: number): [Task, Decision][] {
  const all = [...tasks.values()];
  /** A task that waits for a file is ahead too, so that edits to one file keep their order. */
  const ahead = all.filter(({ state }) => state === 'working');
  let free = concurrency - ahead.length;

  function decide(task: Task): Decision {
    const first = tasks.get(task.after ?? '');
    if (first && isActive(first.state)) return { kind: 'wait', reason: t`Runs after “${first.title}”.` };
    if (task.after && first?.state !== 'done') {
      const name = first ? `“${first.title}”` : t`another task`;
      return { kind: 'give-up', reason: t`It was to run after ${name}, which did not get done.` };
    }
    if (free <= 0) return { kind: 'wait', reason: t`Waits for a running task to end.` };
    const rival = ahead.find((other) => sharedFile(task, other));
    ahead.push(task);
    if (rival) {
      const file = folderName(sharedFile(task, rival) ?? '');
      return { kind: 'wait', reason: t`Waits for “${rival.title}”, which may edit ${file} too.` };
    }
    free--;
    return { kind: 'start' };
  }

  return all
    .filter(({ state }) => state === 'queued')
    .sort((a, b) => a.rank - b.rank)
    .map((task) => [task, decide(task)]);
}

function sharedFile(a: Task, b: Task): string | undefined {
  if (a.access === 'read' || b.access === 'read') return undefined;
  return a.files.find((mine) => b.files.some((theirs) => isInside(mine, theirs) || isInside(theirs, mine)));
}

/** Whether `task` is `other`, or runs after it however indirectly. */
export function follows(tasks: ReadonlyMap<string, Task>, task: Task | undefined, other: Task): boolean {
  // A set's walk takes in what is added meanwhile, and ends even if damaged records make a circle.
  const chain = new Set([task]);
  for (const each of chain) chain.add(tasks.get(each?.after ?? ''));
  return chain.values().some((each) => each?.id === other.id);
}
