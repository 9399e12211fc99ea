import { useEffect, useRef } from 'preact/hooks';
import type { Session } from '../core/session.ts';
import { post } from './connection.ts';
import { Icon } from './icon.tsx';
import { draft, editDraft, requestToShow } from './state.ts';

/** The key code that browsers report while an input method owns the keyboard. */
const COMPOSING = 229;

export function Composer({ session }: { session: Session }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const { text } = draft.value;
  const canSend = session.can.includes('send');

  useEffect(() => {
    // Only when the user has put the focus in this tab and it has nowhere better to be.
    const takeFocus = () => {
      const isFree = document.hasFocus() && document.activeElement === document.body;
      if (isFree && !requestToShow.peek()) box.current?.focus();
    };
    takeFocus();
    window.addEventListener('focus', takeFocus);
    return () => window.removeEventListener('focus', takeFocus);
  }, []);

  function send(): void {
    if (!canSend || !draft.value.text.trim()) return;
    const message = draft.value.text;
    editDraft({ text: '' });
    post({ type: 'send', text: message });
  }

  function sendOnEnter(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.keyCode === COMPOSING) return;
    event.preventDefault();
    send();
  }

  // A session that is only busy keeps its box, so that the next message can be written meanwhile.
  if (!canSend && session.parentId) return null;
  return (
    <div class="composer">
      <textarea
        ref={box}
        rows={1}
        aria-label="Message"
        placeholder="Message the agent"
        value={text}
        onInput={(event) => editDraft({ text: event.currentTarget.value })}
        onKeyDown={sendOnEnter}
      />
      <button
        type="button"
        class="square"
        aria-label="Send"
        title="Send (Enter). Shift+Enter starts a new line."
        disabled={!canSend || !text.trim()}
        onClick={send}
      >
        <Icon name="send" />
      </button>
    </div>
  );
}
