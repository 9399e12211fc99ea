import type { EngineClient } from '../../client/engine-client.ts';
import type { Catalog } from '../../model/catalog.ts';
import type { Session } from '../../model/session.ts';

/** Undefined for a session that takes no choice of model, agent or command. */
export const catalogFor = async (
  engine: EngineClient,
  { can, folder }: Session,
): Promise<Catalog | undefined> =>
  can.includes('compose') ? engine.call('folder.catalog', { folder }) : undefined;
