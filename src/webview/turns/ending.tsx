import { t } from '../../common/l10n.ts';
import { revealHidden } from '../../common/text.ts';
import { STATE_LABELS } from '../../model/session.ts';
import type { Turn, Usage } from '../../model/turn.ts';
import { post } from '../connection.ts';
import { Icon } from '../icon.tsx';
import { overview } from '../state.ts';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const dollars = new Intl.NumberFormat('en', {
  style: 'currency',
  currency: 'USD',
  maximumSignificantDigits: 2,
});

/** How a turn ended and what it took. */
export function TurnEnding({ turn: { id, outcome, reason, usage, startedAt } }: { turn: Turn }) {
  if (!outcome) return null;
  const session = overview.value?.session;
  const isSaidBelow = session?.state === outcome && session.detail === reason;
  return (
    <>
      {outcome !== 'done' && (
        <p class={isSaidBelow ? 'status repeated' : 'status'}>
          <Icon name={outcome} />
          <span>
            <strong>{STATE_LABELS[outcome]}</strong> <span class="muted">{revealHidden(reason ?? '')}</span>
          </span>
        </p>
      )}
      <p class="usage muted">
        {usage && <span title={new Date(startedAt).toLocaleString()}>{describe(usage, startedAt)}</span>}
        {session?.can.includes('fork') && (
          <button
            type="button"
            class="link"
            onClick={() => post({ type: 'command', name: 'fork', turnId: id })}
          >
            {t`Fork from here`}
          </button>
        )}
      </p>
    </>
  );
}

function describe({ model, endedAt, tokens, cost }: Usage, startedAt: number): string {
  const seconds = Math.max(endedAt - startedAt, 0) / 1000;
  const time = seconds < 90 ? t`${seconds.toFixed(1)} s` : t`${Math.round(seconds / 60)} min`;
  const facts = [
    revealHidden(model),
    time,
    tokens > 0 && t`${compact.format(tokens)} tokens`,
    cost > 0 && dollars.format(cost),
  ];
  return facts.filter(Boolean).join(' · ');
}
