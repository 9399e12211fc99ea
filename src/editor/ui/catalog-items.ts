import type { Catalog } from '../../model/catalog.ts';
import { t } from '../../common/l10n.ts';
import { inert } from './escape-text.ts';

export const modelItems = ({ models }: Catalog) =>
  models.map(({ id, name, isFree }) => ({
    label: inert(name),
    description: inert(isFree ? t`${id} · free` : id),
    value: id,
  }));

export const agentItems = ({ agents }: Catalog) =>
  agents
    .filter(({ isListed }) => isListed)
    .map(({ name, description = '' }) => ({
      label: inert(name),
      description: inert(description),
      value: name,
    }));
