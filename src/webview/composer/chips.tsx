import type { ComponentChildren } from 'preact';
import { t } from '../../common/l10n.ts';
import { revealHidden } from '../../common/text.ts';
import type { MessageContent } from '../../model/draft.ts';
import { FileLink } from '../file-link.tsx';
import { Icon } from '../icon.tsx';
import { editDraft } from '../state.ts';

/** All that will go with the message besides its text. */
export function Chips({ content: { selections, images } }: { content: MessageContent }) {
  if (selections.length === 0 && images.length === 0) return null;
  return (
    <ul class="chips" aria-label={t`Goes with the message`}>
      {selections.map(({ key, label }) => (
        <Chip key={key} id={key} name={selections.length > 1 ? revealHidden(label) : t`the selection`}>
          {revealHidden(label)}
        </Chip>
      ))}
      {images.map((path, index) => (
        <Chip key={path} id={path} name={t`image ${index + 1}`}>
          <FileLink path={path}>{t`Image ${index + 1}`}</FileLink>
        </Chip>
      ))}
    </ul>
  );
}

function Chip({ id, name, children }: { id: string; name: string; children: ComponentChildren }) {
  return (
    <li>
      {children}
      <button
        type="button"
        class="quiet"
        aria-label={t`Remove ${name}`}
        title={t`Remove`}
        onClick={() => editDraft({ kind: 'remove', chips: [id] })}
      >
        <Icon name="remove" />
      </button>
    </li>
  );
}
