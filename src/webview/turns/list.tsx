import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { t } from '../../common/l10n.ts';
import { clipMiddle, revealHidden } from '../../common/text.ts';
import { post } from '../connection.ts';
import { hasOlder, hitToShow, messagesSent, overview, turns } from '../state.ts';
import { followEnd } from './follow.ts';
import { NearViewport, watchNearness } from './near-viewport.tsx';
import { TurnView } from './turn.tsx';

/** Always drawn, so that opening a session need not wait to learn what is in sight. */
const LAST_TURNS = 2;

export function TurnList() {
  const scroller = useRef<HTMLElement>(null);
  useLayoutEffect(() => (scroller.current ? followEnd(scroller.current) : undefined), [messagesSent.value]);
  const all = turns.value;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must be able to reach it
    <main ref={scroller} class="turns" tabIndex={0} aria-label={t`Conversation`}>
      <div class="column">
        <History />
        {all.map((turn, index) => (
          <NearViewport
            key={turn.id}
            isPinned={index >= all.length - LAST_TURNS || turn.id === hitToShow.value?.turnId}
          >
            <TurnView turn={turn} />
          </NearViewport>
        ))}
        <Sending />
      </div>
    </main>
  );
}

function History() {
  const { history = 'loading', sending = [] } = overview.value ?? {};
  if (typeof history === 'object') {
    return (
      <p class="aside">
        {t`The conversation could not be loaded: ${revealHidden(history.error)}`}{' '}
        <button type="button" class="link" onClick={() => post({ type: 'reload' })}>
          {t`Retry`}
        </button>
      </p>
    );
  }
  if (hasOlder.value) return <Earlier isLoading={history === 'loading'} />;
  if (turns.value.length > 0 || sending.length > 0) return null;
  return <p class="aside">{history === 'loading' ? t`Loading…` : t`No turns to show yet.`}</p>;
}

/** Pages the turns before these in when the reader comes near the top. */
function Earlier({ isLoading }: { isLoading: boolean }) {
  const box = useRef<HTMLParagraphElement>(null);
  useEffect(() => {
    const scroller = box.current?.closest('.turns');
    if (isLoading || !box.current || !scroller) return;
    return watchNearness(box.current, (isNear) => {
      if (!isNear) return;
      // At the very top the browser would not hold the reader's place as turns arrive above it.
      scroller.scrollTop ||= 1;
      post({ type: 'load-older' });
    });
  }, [isLoading, turns.value[0]]);
  return (
    <p ref={box} class="aside">
      {t`Loading earlier turns…`}
    </p>
  );
}

function Sending() {
  return overview.value?.sending.map(({ id, text, isHeld }) => (
    <div key={id} class="prompt sending">
      <pre>{revealHidden(clipMiddle(text, 1000))}</pre>
      <p class="usage muted">
        {isHeld ? t`Sent when this turn ends` : t`Sending…`}
        {isHeld && (
          <button type="button" class="link" onClick={() => post({ type: 'take-back', messageId: id })}>
            {t`Take back`}
          </button>
        )}
      </p>
    </div>
  ));
}
