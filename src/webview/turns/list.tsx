import { useLayoutEffect, useRef } from 'preact/hooks';
import { revealHidden } from '../../core/text.ts';
import { post } from '../connection.ts';
import { hasOlder, overview, turns } from '../state.ts';
import { followEnd } from './follow.ts';
import { NearViewport } from './near-viewport.tsx';
import { TurnView } from './turn.tsx';

/** Drawn at once, without waiting to learn whether they are in sight. */
const LAST_TURNS = 3;

export function TurnList() {
  const scroller = useRef<HTMLElement>(null);
  useLayoutEffect(() => (scroller.current ? followEnd(scroller.current) : undefined), []);
  const all = turns.value;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must be able to reach it
    <main ref={scroller} class="turns" tabIndex={0} aria-label="Conversation">
      <div class="column">
        <History />
        {all.map((turn, index) => (
          <NearViewport key={turn.id} startsNear={index >= all.length - LAST_TURNS}>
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
        The conversation could not be loaded: {revealHidden(history.error)}{' '}
        <button type="button" class="link" onClick={() => post({ type: 'reload' })}>
          Retry
        </button>
      </p>
    );
  }
  if (hasOlder.value) {
    return (
      <p class="aside">
        <button
          type="button"
          class="link"
          disabled={history === 'loading'}
          onClick={() => post({ type: 'load-older' })}
        >
          Show earlier turns
        </button>
      </p>
    );
  }
  if (turns.value.length > 0 || sending.length > 0) return null;
  return <p class="aside">{history === 'loading' ? 'Loading…' : 'No turns to show yet.'}</p>;
}

function Sending() {
  return overview.value?.sending.map((text, index) => (
    <div key={index} class="prompt sending">
      <pre>{revealHidden(text)}</pre>
      <span class="muted">Sending…</span>
    </div>
  ));
}
