import { useState } from 'preact/hooks';
import { t } from '../../common/l10n.ts';
import { revealHidden } from '../../common/text.ts';
import type { PermissionRequest } from '../../model/request.ts';
import { targetOf } from '../../model/request-summary.ts';
import { Patch } from '../patch.tsx';
import { ReplyButton } from './reply-button.tsx';

export function Permission({ request, folder }: { request: PermissionRequest; folder: string }) {
  const [extra, setExtra] = useState<'reason' | 'always'>();
  const [reason, setReason] = useState('');
  const { id, subjects, doubt, note, alwaysReach, takesReason } = request;

  const toggle = (name: 'reason' | 'always', label: string) => (
    <button
      type="button"
      class="link"
      aria-expanded={extra === name}
      onClick={() => setExtra(extra === name ? undefined : name)}
    >
      {label}
    </button>
  );

  return (
    <>
      {doubt && <p class="doubt">{revealHidden(doubt)}</p>}
      {subjects.map((subject, index) => (
        <div key={index} class="subject">
          <h2>{revealHidden(doubt ? t`It may want to ${subject.verb}` : t`Wants to ${subject.verb}`)}</h2>
          <pre>{revealHidden(targetOf(subject, folder))}</pre>
          {subject.patch && <Patch patch={subject.patch} />}
        </div>
      ))}
      {note && <p class="muted">{revealHidden(note)}</p>}
      <div class="actions">
        <ReplyButton requestId={id} reply={{ kind: 'allow' }} label={t`Allow`} isPrimary={!doubt} />
        <ReplyButton requestId={id} reply={{ kind: 'deny' }} label={t`Deny`} />
        {takesReason && toggle('reason', t`Deny with reason…`)}
        {alwaysReach && toggle('always', t`Always…`)}
      </div>
      {extra === 'reason' && (
        <div class="actions">
          <input
            aria-label={t`Reason`}
            placeholder={t`The agent reads this and carries on`}
            value={reason}
            onInput={(event) => setReason(event.currentTarget.value)}
          />
          <ReplyButton
            requestId={id}
            reply={{ kind: 'deny', reason }}
            label={t`Send Reason`}
            isDisabled={!reason.trim()}
          />
        </div>
      )}
      {extra === 'always' && (
        <div class="actions">
          <p class="doubt">{revealHidden(alwaysReach ?? '')}</p>
          <ReplyButton requestId={id} reply={{ kind: 'always' }} label={t`Allow Always`} />
        </div>
      )}
    </>
  );
}
