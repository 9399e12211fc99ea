import { basename } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { t } from '../core/l10n.ts';
import { messageOf, Problem } from '../core/problem.ts';
import { readVersion, writeContent } from './disk.ts';
import type { Buffers, Step } from './plan.ts';

/** Fails after putting back what it had written, so that no file is left half way. */
export async function carryOut(steps: readonly Step[], buffers: Buffers): Promise<void> {
  const done: Step[] = [];
  for (const step of steps) {
    try {
      const mode = await write(step, buffers);
      done.push({ ...step, before: step.after, after: step.before, mode });
      await yieldToOthers();
    } catch (error) {
      for (const inverse of done.reverse()) await write(inverse, buffers);
      throw new Problem(
        t`No file was changed, since ${basename(step.path)} could not be: ${messageOf(error)}`,
      );
    }
  }
}

/** Resolves to the mode that the file had. */
async function write(
  { path, before, after, mode, isUnsaved }: Step,
  buffers: Buffers,
): Promise<number | undefined> {
  if (isUnsaved) return void (await buffers.write(path, before ?? '', after ?? ''));
  // No await lies between this look and the write, which leaves others the least time to get in between.
  const present = readVersion(path);
  if (present.content !== before) throw new Problem(t`it changed just now.`);
  writeContent(path, after, mode);
  return present.mode;
}
