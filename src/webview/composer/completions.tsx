import type { RefObject } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { t } from '../../common/l10n.ts';
import { mentionAtEnd } from '../../common/mention.ts';
import { revealHidden } from '../../common/text.ts';
import { askForCompletions, completions, draft, typeText } from '../state.ts';

const COMMAND = /^\/[^\s/]*$/;

/** Suggests files after `@` and commands after a leading `/`, for the word that ends at the caret. */
export function useCompletions(box: RefObject<HTMLTextAreaElement | null>, hasCommands: boolean) {
  const { text } = draft.value;
  const caret = box.current?.value === text ? box.current.selectionEnd : 0;
  const beforeCaret = text.slice(Math.max(caret - 200, 0), caret);
  const word = mentionAtEnd(beforeCaret) ?? (hasCommands ? COMMAND.exec(beforeCaret)?.[0] : undefined);
  const [dismissed, setDismissed] = useState<string>();
  const [position, setPosition] = useState(0);
  const items = word && word !== dismissed && completions.value?.word === word ? completions.value.items : [];

  useEffect(() => {
    setPosition(0);
    if (word) askForCompletions(word);
    else setDismissed(undefined);
  }, [word]);

  function accept(index: number): void {
    const element = box.current;
    if (!element || !word) return;
    element.setRangeText(`${items[index]?.text} `, caret - word.length, caret, 'end');
    element.focus();
    typeText(element.value);
  }

  const keys: Record<string, () => void> = {
    ArrowDown: () => setPosition((position + 1) % items.length),
    ArrowUp: () => setPosition((position + items.length - 1) % items.length),
    Enter: () => accept(position),
    Tab: () => accept(position),
    Escape: () => setDismissed(word),
  };

  return {
    /** Whether the list was open and used the key. */
    takeKey(event: KeyboardEvent): boolean {
      const act = items.length > 0 && keys[event.key];
      if (!act) return false;
      event.preventDefault();
      act();
      return true;
    },
    attributes: items.length > 0 && {
      'aria-controls': 'completions',
      'aria-activedescendant': `completion-${position}`,
    },
    list: items.length > 0 && (
      <div id="completions" class="completions" role="listbox" aria-label={t`Suggestions`}>
        {items.map((item, index) => (
          <button
            key={item.text}
            type="button"
            role="option"
            id={`completion-${index}`}
            tabIndex={-1}
            aria-selected={index === position}
            onClick={() => accept(index)}
          >
            {revealHidden(item.text)} <span>{revealHidden(item.description ?? '')}</span>
          </button>
        ))}
      </div>
    ),
  };
}
