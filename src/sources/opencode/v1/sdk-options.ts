import type { SessionInfo } from '../server.ts';

export const STRICT = { throwOnError: true } as const;

/** Every call names its folder, as the server would otherwise load its own. */
export const at = ({ id, folder }: SessionInfo) => ({ sessionID: id, directory: folder });
