import { t } from '../../common/l10n.ts';
import type { TurnHead } from '../../model/turn.ts';
import { isUnfinished, wasAborted } from './parts.ts';
import type { Delta } from './protocol.ts';
import { wentToShell } from './shell-mode.ts';

export type Ending = Required<Pick<TurnHead, 'outcome'>> & Pick<TurnHead, 'reason'>;

export const UNSEEN: Ending = {
  outcome: 'incomplete',
  reason: t`Patchbay did not see how this turn ended. The tab in HRack shows it.`,
};

export const DENIED: Ending = { outcome: 'stopped', reason: t`The turn ended at a request that was denied.` };

export const GONE: Ending = {
  outcome: 'interrupted',
  reason: t`HRack quit or went out of reach before this turn ended.`,
};

/** After a denial with feedback, which only the terminal can give, the model carries on. */
export const isDenial = (error = ''): boolean =>
  /^The user (?:rejected permission(?!.* with the following feedback)|dismissed this question)/.test(error);

/** HRack calls every ended turn done, so how it ended has to be read from its last delta. */
export function endingOf(delta: Delta): Ending {
  const { text, tools } = delta;
  if (wentToShell(delta))
    return {
      outcome: 'failed',
      reason: t`The tab was in shell mode (!), so this message did not reach the model. Nothing was run. The tab has left that mode: send the message again.`,
    };
  if (tools.some((tool) => isDenial(tool.error))) return DENIED;
  if (tools.some((tool) => isUnfinished(tool) || wasAborted(tool)))
    return { outcome: 'stopped', reason: t`The turn was stopped in HRack while a tool ran.` };
  if (!text)
    return {
      outcome: 'incomplete',
      reason: t`The turn ended without an answer, as it does after Esc in HRack.`,
    };
  return { outcome: 'done' };
}
