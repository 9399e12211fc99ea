import { t } from '../common/l10n.ts';
import { folderName } from '../common/paths.ts';
import { revealHidden } from '../common/text.ts';
import { badgeOf, canContinue, type Session, STATE_LABELS } from '../model/session.ts';
import { Composer } from './composer/composer.tsx';
import { post } from './connection.ts';
import { Icon } from './icon.tsx';
import { RequestCards } from './requests/cards.tsx';
import { draft, overview } from './state.ts';
import { TurnList } from './turns/list.tsx';

export function App() {
  if (!overview.value) return null;
  const { session, requests } = overview.value;
  if (!session) return <Absent />;
  return (
    <>
      <Header session={session} />
      <TurnList />
      <footer class="dock">
        <RequestCards requests={requests} folder={session.folder} />
        <Status session={session} />
        <Composer session={session} />
      </footer>
    </>
  );
}

function Header({ session }: { session: Session }) {
  const { parentId } = session;
  return (
    <header class="header">
      <h1 title={revealHidden(session.title)}>{revealHidden(session.title)}</h1>
      <span class="muted place" title={revealHidden(session.folder)}>
        {[badgeOf(session), revealHidden(folderName(session.folder))].filter(Boolean).join(' · ')}
      </span>
      {parentId && (
        <button
          type="button"
          class="link"
          onClick={() => post({ type: 'open-session', sessionId: parentId })}
        >
          {t`Parent session`}
        </button>
      )}
    </header>
  );
}

function Status({ session }: { session: Session }) {
  return (
    <div class={`status ${session.state}`}>
      <Icon name={session.state} />
      <p role="status">
        <strong>{STATE_LABELS[session.state]}</strong>
        {session.detail && <span class="muted"> {revealHidden(session.detail)}</span>}
      </p>
      {canContinue(session) && (
        <button type="button" onClick={() => post({ type: 'command', name: 'continue' })}>
          {t`Continue`}
        </button>
      )}
      {session.can.includes('stop') && (
        <button type="button" class="secondary" onClick={() => post({ type: 'command', name: 'stop' })}>
          {t`Stop`}
        </button>
      )}
    </div>
  );
}

function Absent() {
  return (
    <main class="empty">
      <p>{t`This session is not in the list. It was closed or deleted, or its agent is not running.`}</p>
      <button type="button" onClick={() => post({ type: 'reload' })}>
        {t`Load OpenCode Sessions`}
      </button>
      {draft.value.text && (
        <div class="composer">
          <textarea readOnly aria-label={t`Your unsent message`} value={draft.value.text} />
        </div>
      )}
    </main>
  );
}
