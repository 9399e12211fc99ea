import type { Choice } from '../../core/catalog.ts';
import type { Session } from '../../core/session.ts';
import { revealHidden } from '../../core/text.ts';
import { post } from '../connection.ts';
import { overview, turns } from '../state.ts';

export function Pickers({ session: { choice = {}, can } }: { session: Session }) {
  const model = overview.value?.model;
  const used = turns.value.findLast(({ usage }) => usage)?.usage?.context;
  const share = used && model?.contextLimit && `${Math.ceil((used / model.contextLimit) * 100)}% of context`;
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
          title="Have the model summarise the conversation, to free its context"
          onClick={() => post({ type: 'command', name: 'compact' })}
        >
          Compact
        </button>
      )}
    </>
  );
}

function Picker({ what, value }: { what: keyof Choice; value?: string }) {
  const label = value ? revealHidden(value) : `Default ${what}`;
  return (
    <button
      type="button"
      class="quiet picker"
      aria-label={`Choose ${what}: ${label}`}
      title={`Choose the ${what}`}
      onClick={() => post({ type: 'choose', what })}
    >
      {label}
    </button>
  );
}
