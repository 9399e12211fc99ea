import { t } from '../../common/l10n.ts';
import { revealHidden } from '../../common/text.ts';
import type { Choice } from '../../model/catalog.ts';
import type { Session } from '../../model/session.ts';
import { post } from '../connection.ts';
import { overview, turns } from '../state.ts';

const NAMES: Record<keyof Choice, string> = { agent: t`agent`, model: t`model`, variant: t`variant` };

export function Pickers({ session: { choice = {}, can } }: { session: Session }) {
  const model = overview.value?.model;
  const used = turns.value.findLast(({ usage }) => usage)?.usage?.context;
  const share = used && model?.contextLimit && t`${Math.ceil((used / model.contextLimit) * 100)}% of context`;
  return (
    <>
      <Picker what="agent" value={choice.agent} />
      <Picker what="model" value={model?.name ?? choice.model} />
      {model && model.variants.length > 0 && <Picker what="variant" value={choice.variant} />}
      <span class="muted context">{share || ''}</span>
      {can.includes('compact') && (
        <button
          type="button"
          class="quiet"
          title={t`Have the model summarise the conversation, to free its context`}
          onClick={() => post({ type: 'command', name: 'compact' })}
        >
          {t`Compact`}
        </button>
      )}
    </>
  );
}

function Picker({ what, value }: { what: keyof Choice; value?: string }) {
  const name = NAMES[what];
  const label = value ? revealHidden(value) : t`Default ${name}`;
  return (
    <button
      type="button"
      class="quiet picker"
      aria-label={t`Choose ${name}: ${label}`}
      title={t`Choose the ${name}`}
      onClick={() => post({ type: 'choose', what })}
    >
      {label}
    </button>
  );
}
