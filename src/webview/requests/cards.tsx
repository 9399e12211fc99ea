import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { t } from '../../common/l10n.ts';
import { revealHidden } from '../../common/text.ts';
import type { Overview } from '../../protocol/page.ts';
import { requestToShow } from '../state.ts';
import { Permission } from './permission.tsx';
import { Questions } from './questions.tsx';

type Requests = Overview['requests'];

export function RequestCards({ requests, folder }: { requests: Requests; folder: string }) {
  return (
    <div class="cards">
      {requests.map((request) => (
        <Card key={request.id} request={request}>
          {request.kind === 'permission' ? (
            <Permission request={request} folder={folder} />
          ) : (
            <Questions request={request} />
          )}
        </Card>
      ))}
    </div>
  );
}

function Card({ request, children }: { request: Requests[number]; children: ComponentChildren }) {
  const card = useRef<HTMLElement>(null);
  const asked = requestToShow.value;

  // The card takes the focus only when asked for, and never one of its buttons: a stray Enter decides nothing.
  useEffect(() => {
    if (asked?.id === request.id) card.current?.focus();
  }, [asked, request.id]);

  const name = request.kind === 'permission' ? t`Permission request` : t`Question`;
  return (
    <section ref={card} class="card" tabIndex={-1} aria-label={name}>
      {request.subagent && <p class="muted">{t`From the subagent “${revealHidden(request.subagent)}”`}</p>}
      {children}
    </section>
  );
}
