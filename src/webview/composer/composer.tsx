import { useEffect, useRef } from 'preact/hooks';
import { t } from '../../common/l10n.ts';
import { chipsOf, holdsMessages } from '../../model/draft.ts';
import { type Session, takesMessages } from '../../model/session.ts';
import { IMAGE_FORMATS } from '../../protocol/page.ts';
import { post } from '../connection.ts';
import { Icon } from '../icon.tsx';
import { draft, editDraft, messagesSent, requestToShow, typeText } from '../state.ts';
import { Chips } from './chips.tsx';
import { useCompletions } from './completions.tsx';
import { Pickers } from './pickers.tsx';

/** The key code that browsers report while an input method owns the keyboard. */
const COMPOSING = 229;

export function Composer({ session }: { session: Session }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const canCompose = session.can.includes('compose');
  const completions = useCompletions(box, canCompose);
  const shown = draft.value;
  const { text } = shown;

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
    const message = draft.value.text;
    if (!takesMessages(session) || !message.trim()) return;
    messagesSent.value++;
    editDraft({ kind: 'send', text: message, chips: chipsOf(draft.value) });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing || event.keyCode === COMPOSING || completions.takeKey(event)) return;
    if (event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    send();
  }

  if (!takesMessages(session) && !text) return null;
  const hint = canCompose ? t`Message, @ for files, / for commands` : t`Message, @ for files`;
  return (
    <div class="composer">
      {completions.list}
      <Chips content={shown} />
      <textarea
        ref={box}
        rows={1}
        aria-label={t`Message`}
        placeholder={holdsMessages(session) ? t`Follow up when this turn ends` : hint}
        value={text}
        onInput={(event) => typeText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        onPaste={canCompose ? attachImages : undefined}
        {...completions.attributes}
      />
      <div class="toolbar">
        {canCompose && <Pickers session={session} />}
        <button
          type="button"
          class="square"
          aria-label={t`Send`}
          title={t`Send (Enter). Shift+Enter starts a new line.`}
          disabled={!takesMessages(session) || !text.trim()}
          onClick={send}
        >
          <Icon name="send" />
        </button>
      </div>
    </div>
  );
}

function attachImages({ clipboardData }: ClipboardEvent): void {
  for (const file of clipboardData?.files ?? []) {
    const format = IMAGE_FORMATS.find((each) => file.type === `image/${each}`);
    if (!format) continue;
    const reader = new FileReader();
    reader.onload = () =>
      post({ type: 'paste-image', format, base64: String(reader.result).split(',')[1] ?? '' });
    reader.readAsDataURL(file);
  }
}
