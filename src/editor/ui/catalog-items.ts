import { t } from '../../common/l10n.ts';
import type { Catalog } from '../../model/catalog.ts';
import { escapeUiText } from './escape-text.ts';

export const modelItems = ({ models }: Catalog) =>
  models.map(({ id, name, isFree }) => ({
    label: escapeUiText(name),
    description: escapeUiText(isFree ? t`${id} · free` : id),
    value: id,
  }));

export const agentItems = ({ agents }: Catalog) =>
  agents
    .filter(({ isListed }) => isListed)
    .map(({ name, description = '' }) => ({
      label: escapeUiText(name),
      description: escapeUiText(description),
      value: name,
    }));
