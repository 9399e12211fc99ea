import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

interface Props {
  summary: ComponentChildren;
  /** A link on the summary's line. It cannot be inside, as the summary is a button. */
  beside?: ComponentChildren;
  /** Holds until the reader opens or closes it. */
  isOpenByDefault?: boolean;
  body(): ComponentChildren;
}

/** A disclosure whose body is not drawn while it is closed. */
export function Fold({ summary, beside, isOpenByDefault = false, body }: Props) {
  const [choice, setChoice] = useState<boolean>();
  const isOpen = choice ?? isOpenByDefault;
  return (
    <div class="fold">
      <div class="line">
        <button type="button" class="summary" aria-expanded={isOpen} onClick={() => setChoice(!isOpen)}>
          {summary}
        </button>
        {beside}
      </div>
      {isOpen && <div class="body">{body()}</div>}
    </div>
  );
}
