import { t } from '../../common/l10n.ts';
import { diagnostic } from './diagnostic.ts';
import type { Ending } from './server.ts';

export const STOPPED: Ending = { outcome: 'stopped' };

export const DENIED: Ending = { outcome: 'stopped', reason: t`A request was denied.` };

export const failure = (error?: string): Ending => ({
  outcome: 'failed',
  reason: error && diagnostic(error),
});

/** What the model's reason to finish a step says about the turn. After tool calls it is not over. */
export function endingOfFinish(finish: string | undefined): Ending | undefined {
  switch (finish) {
    case undefined:
    case 'tool-calls':
      return undefined;
    case 'stop':
      return { outcome: 'done' };
    case 'length':
      return { outcome: 'incomplete', reason: t`The model reached its output limit.` };
    default:
      return { outcome: 'incomplete', reason: t`The model’s answer broke off (finish reason: ${finish}).` };
  }
}
