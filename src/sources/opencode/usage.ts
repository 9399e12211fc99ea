import type { Usage } from '../../model/turn.ts';
import { modelId } from './choice.ts';
import type { ModelRef, Step } from './server.ts';

/** Both generations report a step's use in this shape. */
interface Reported {
  readonly model: ModelRef;
  readonly time: { readonly completed?: number };
  readonly cost?: number;
  readonly tokens?: {
    input: number;
    output: number;
    reasoning: number;
    cache: { read: number; write: number };
  };
}

export function usageOf({ model, time, cost = 0, tokens }: Reported): Step['usage'] {
  if (!time.completed) return undefined;
  const total = tokens
    ? tokens.input + tokens.output + tokens.reasoning + tokens.cache.read + tokens.cache.write
    : 0;
  return { model: modelId(model), endedAt: time.completed, tokens: total, cost };
}

export function totalUsage(steps: readonly Step[]): Usage | undefined {
  const each = steps.flatMap(({ usage }) => usage ?? []);
  const last = steps.findLast(({ usage, isSummary }) => usage && !isSummary)?.usage ?? each.at(-1);
  const sum = (field: 'tokens' | 'cost') => each.reduce((total, usage) => total + usage[field], 0);
  const measured = steps.findLast(({ usage }) => usage?.tokens);
  // Writing a summary reads the whole old context, which says nothing of the new one.
  const context = measured?.isSummary ? 0 : (measured?.usage?.tokens ?? 0);
  return last && { ...last, tokens: sum('tokens'), cost: sum('cost'), context };
}
