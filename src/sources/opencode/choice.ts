import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Choice } from '../../model/catalog.ts';
import type { ModelRef, Server } from './server.ts';

export const modelId = ({ providerID, id }: ModelRef): string => `${providerID}/${id}`;

/** A model's own id may hold more slashes. */
export function modelRef(model: string, variant?: string): ModelRef {
  const [providerID = '', ...id] = model.split('/');
  return { providerID, id: id.join('/'), variant };
}

/** OpenCode would accept any name here, and fail later or quietly use something else. */
export async function checkedModel(server: Server, folder: string, { model, variant }: Choice) {
  if (!model) return undefined;
  const found = (await server.models(folder)).find(({ id }) => id === model);
  if (!found) throw new UserError(t`OpenCode has no model named “${model}” in this folder.`, 'connect-model');
  if (variant && !found.variants.includes(variant))
    throw new UserError(t`${model} has no variant “${variant}”.`);
  return modelRef(model, variant);
}

/** OpenCode stores the lack of a variant under a name. */
export const withoutDefault = (model: ModelRef): ModelRef =>
  model.variant === 'default' ? { ...model, variant: undefined } : model;
