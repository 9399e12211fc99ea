import * as z from 'zod/mini';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { ACCESS_LEVELS, type Access, narrower } from '../model/access.ts';
import type { FolderSettings, UserSettings } from './settings.ts';

const filled = (error: string) => z.string({ error }).check(z.regex(/\S/, { error }));
const MODEL = t`must look like provider/model`;
const MINUTES = t`must be a number above 0`;

/** Strict, because a misspelt `access` would otherwise leave a profile wider than was meant. */
const Written = z.strictObject(
  {
    name: filled(t`must be a name`),
    model: z.optional(z.string({ error: MODEL }).check(z.regex(/^[^\s/]+\/\S/, { error: MODEL }))),
    agent: z.optional(filled(t`must be an agent’s name`)),
    access: z.optional(z.enum(ACCESS_LEVELS, { error: t`must be one of ${ACCESS_LEVELS.join(', ')}` })),
    timeoutMinutes: z.optional(z.number({ error: MINUTES }).check(z.positive({ error: MINUTES }))),
  },
  { error: t`takes only name, model, agent, access and timeoutMinutes` },
);
const Named = z.object({ name: z.string() });

export type Profile = z.infer<typeof Written> & { readonly access: Access; readonly timeoutMinutes: number };

/** The settings that bear on one folder. */
export interface ProjectSettings {
  readonly user: UserSettings;
  readonly folder: FolderSettings;
}

/** What a caller asks for beyond a profile. */
export interface ProfileRequest {
  readonly profile?: string;
  /** `agent` is any program that speaks for itself: a chat agent, or another extension. */
  readonly caller: 'user' | 'agent';
  /** In place of the profile's. */
  readonly access?: Access;
  /** Narrows whatever else applies. */
  readonly atMost?: Access;
}

export const DEFAULT_PROFILE = 'default';

/** The level that applies where no profile names one. */
export const accessOf = ({ user, folder }: ProjectSettings): Access => narrower(user.access, folder.ceiling);

/** The default comes first. */
export function profileNames({ user, folder }: ProjectSettings): string[] {
  const names = [...user.profiles, ...folder.profiles].flatMap((each) => nameOf(each) ?? []);
  return [...new Set([DEFAULT_PROFILE, ...names])];
}

/**
 * Settles a task's access, for every caller. Only the user can go beyond `patchbay.access`, and nobody beyond what
 * the folder allows. A folder can add profiles, but cannot replace one of the user's or set the default.
 */
export function resolveProfile(settings: ProjectSettings, request: ProfileRequest): Profile {
  const { user, folder } = settings;
  const { profile: name = DEFAULT_PROFILE, caller, access, atMost = 'opencode' } = request;
  const isIt = (entry: unknown) => nameOf(entry) === name;
  const own = user.profiles.find(isIt);
  const entry = own ?? (name === DEFAULT_PROFILE ? { name } : folder.profiles.find(isIt));
  if (!entry)
    throw new UserError(t`There is no profile “${name}”. There are: ${profileNames(settings).join(', ')}.`);

  const { data, error } = Written.safeParse(entry);
  if (!data) {
    const faults = error.issues.map(({ path, message }) => `${String(path[0] ?? t`it`)} ${message}`);
    throw new UserError(t`The profile “${name}” in patchbay.profiles is wrong: ${faults.join('; ')}.`);
  }
  const ofProfile = own ? (data.access ?? user.access) : narrower(data.access ?? user.access, user.access);
  const wanted = caller === 'user' ? [access ?? ofProfile] : [access ?? ofProfile, ofProfile, user.access];
  return {
    ...data,
    access: [...wanted, atMost, folder.ceiling].reduce(narrower),
    timeoutMinutes: data.timeoutMinutes ?? folder.timeoutMinutes ?? user.timeoutMinutes,
  };
}

const nameOf = (entry: unknown) => Named.safeParse(entry).data?.name;
