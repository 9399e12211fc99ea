import type { ComponentChildren } from 'preact';
import { t } from '../../core/l10n.ts';
import { revealHidden } from '../../core/text.ts';
import { post } from '../connection.ts';
import { FileLink } from '../file-link.tsx';
import { Icon } from '../icon.tsx';

interface Props {
  selection?: string;
  images: readonly string[];
  onRemoveSelection(): void;
}

/** All that will go with the message besides its text. */
export function Chips({ selection, images, onRemoveSelection }: Props) {
  if (!selection && images.length === 0) return null;
  return (
    <ul class="chips" aria-label={t`Goes with the message`}>
      {selection && (
        <Chip name={t`the selection`} onRemove={onRemoveSelection}>
          {revealHidden(selection)}
        </Chip>
      )}
      {images.map((path, index) => (
        <Chip key={path} name={t`image ${index + 1}`} onRemove={() => post({ type: 'remove-image', path })}>
          <FileLink path={path}>{t`Image ${index + 1}`}</FileLink>
        </Chip>
      ))}
    </ul>
  );
}

function Chip({ name, onRemove, children }: { name: string; onRemove(): void; children: ComponentChildren }) {
  return (
    <li>
      {children}
      <button type="button" class="quiet" aria-label={t`Remove ${name}`} title={t`Remove`} onClick={onRemove}>
        <Icon name="remove" />
      </button>
    </li>
  );
}
