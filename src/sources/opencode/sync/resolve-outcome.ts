import { t } from '../../../common/l10n.ts';
import { isActive, isOutcome } from '../../../model/session.ts';
import type { Turn } from '../../../model/turn.ts';
import { diagnostic } from '../diagnostic.ts';
import type { Ending, Retry } from '../server.ts';
import type { SessionEntry } from './sessions.ts';

/** Between two of its own writes a healthy server can look as if it had dropped a turn. */
export const DOUBT_MS = 1000;
/** OpenCode accepts a prompt before it has loaded the folder, and stores it after. */
const ARRIVAL_MS = 30_000;

/** Between the end of background work and the step that answers it, the server shows nothing at work. */
const WAKING_MS = 5000;

export const CUT_OFF: Ending = { outcome: 'interrupted', reason: t`The turn was cut off before it ended.` };
const NEVER_BEGAN: Ending = {
  outcome: 'failed',
  reason: t`OpenCode accepted the message but never began on it.`,
};
const ELSEWHERE: Ending = {
  outcome: 'incomplete',
  reason: t`No ending is recorded. The turn was cut off, or it runs in another OpenCode process.`,
};

type Resolution =
  /** `doubting` is set once there is a turn, and it neither runs nor has ended. */
  | { readonly kind: 'look-again'; readonly doubting?: true }
  /** The first ending is the session's and the second the last turn's. Either may have none. */
  | { readonly kind: 'over'; readonly session?: Ending; readonly turn?: Ending };

/** What to make of a session in which nothing runs, given its last turn on the server. */
export function resolveOutcome(entry: SessionEntry, last: Turn | undefined, now: number): Resolution {
  const { state, detail, pendingPrompt, outcomeFromEvent, unconfirmedSince = now } = entry;
  const recorded = recordedEnding(entry, last);
  const isSameTurn = (last?.id ?? null) === entry.turnId;

  if (pendingPrompt && isSameTurn) {
    if (!outcomeFromEvent && now - pendingPrompt.since < ARRIVAL_MS) return { kind: 'look-again' };
    return { kind: 'over', session: outcomeFromEvent ?? NEVER_BEGAN, turn: recorded };
  }
  // A session keeps the outcome that it has shown. Only Interrupted can change, since the turn may still have run.
  if (isSameTurn && isOutcome(state) && state !== 'interrupted')
    return { kind: 'over', turn: recorded ?? { outcome: state, reason: detail } };
  const ending = recorded ?? outcomeFromEvent;
  if (ending) return both(ending);
  if (state === 'interrupted' && isSameTurn) return both({ outcome: state, reason: detail });
  if (!last && !isActive(state)) return { kind: 'over' };
  if (!isActive(state) && !entry.info.mark) return { kind: 'over', turn: ELSEWHERE };
  return now - unconfirmedSince < DOUBT_MS ? { kind: 'look-again', doubting: true } : both(CUT_OFF);
}

function recordedEnding({ info }: SessionEntry, last: Turn | undefined): Ending | undefined {
  const noted = info.mark?.ending;
  const { outcome, reason } = (last?.outcome ? last : noted?.turnId === last?.id && noted) || {};
  return outcome && { outcome, reason };
}

const both = (ending: Ending): Resolution => ({ kind: 'over', session: ending, turn: ending });

/** Whether to wait for the model to answer background work that is no longer seen to run. */
export const mayYetWake = (
  { state, outcomeFromEvent, unconfirmedSince }: SessionEntry,
  now: number,
): boolean => !outcomeFromEvent && !isOutcome(state) && now - (unconfirmedSince ?? now) < WAKING_MS;

export function describeRetry({ attempt, at, reason }: Retry, now: number): string {
  const seconds = Math.max(1, Math.round((at - now) / 1000));
  const wait =
    seconds < 120
      ? t`${seconds} s`
      : seconds < 7200
        ? t`${Math.round(seconds / 60)} min`
        : t`${Math.round(seconds / 3600)} h`;
  return t`Retry ${attempt} after ${wait}, at ${new Date(at).toLocaleTimeString()}: ${diagnostic(reason)}`;
}
