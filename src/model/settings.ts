import * as z from 'zod/mini';
import { ACCESS_LEVELS } from './access.ts';

const text = z.optional(z.string());
const positive = z.number().check(z.positive());

/** What decides which OpenCode server does the work. */
export const ServerSettings = z.object({ opencodePath: text, serverUrl: text });
export type ServerSettings = z.infer<typeof ServerSettings>;

export const RunnerChoice = z.enum(['auto', 'server', 'cli']);

/** The user's own settings, which no workspace has a say in. */
export const UserSettings = z.object({
  server: ServerSettings,
  hrackPath: text,
  hrackTransport: z.enum(['auto', 'cli', 'socket']),
  runner: RunnerChoice,
  concurrency: positive,
  timeoutMinutes: positive,
  access: z.enum(ACCESS_LEVELS),
  /** As written. A profile is checked when it is used, so that one mistake spoils no other. */
  profiles: z.array(z.unknown()),
  language: z.string(),
});
export type UserSettings = z.infer<typeof UserSettings>;

/** What a trusted workspace and its folder add to the user's settings. */
export const FolderSettings = z.object({
  path: z.string(),
  /** The widest access level that they allow. */
  ceiling: z.enum(ACCESS_LEVELS),
  profiles: z.array(z.unknown()),
  timeoutMinutes: z.optional(positive),
  concurrency: z.optional(positive),
  /** The editor's `files.encoding`. */
  encoding: text,
});
export type FolderSettings = z.infer<typeof FolderSettings>;

/** For a machine on which no editor has given any. */
export const DEFAULT_SETTINGS: UserSettings = {
  server: {},
  hrackTransport: 'auto',
  runner: 'auto',
  concurrency: 3,
  timeoutMinutes: 30,
  access: 'edit',
  profiles: [],
  language: 'en',
};
