import * as z from 'zod/mini';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { ACCESS_LEVELS, type Access, narrower } from '../model/access.ts';
import type { Task } from './task.ts';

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

export type Profile = Pick<Task, 'model' | 'agent' | 'access' | 'timeoutMinutes'> & { readonly name: string };

/** The settings that bear on one folder. */
export interface ProfileSettings {
  /** `patchbay.profiles` in the user's own settings. */
  readonly own: unknown;
  /** The same from the folder, then from the workspace. */
  readonly shared: readonly unknown[];
  /** The level that applies where no profile names one. */
  readonly access: Access;
  /** What the folder and the workspace narrow the user's own profiles to. */
  readonly ceiling: Access;
  readonly timeoutMinutes: number;
}

export const DEFAULT_PROFILE = 'default';

/** The default comes first. */
export function profileNames(settings: ProfileSettings): string[] {
  const names = [settings.own, ...settings.shared].flatMap(entriesOf).flatMap((each) => nameOf(each) ?? []);
  return [...new Set([DEFAULT_PROFILE, ...names])];
}

/** A folder can add profiles, but it cannot replace one of the user's, set the default, or widen access. */
export function profileNamed(settings: ProfileSettings, name = DEFAULT_PROFILE): Profile {
  const isIt = (entry: unknown) => nameOf(entry) === name;
  const own = entriesOf(settings.own).find(isIt);
  const entry = own ?? (name === DEFAULT_PROFILE ? { name } : settings.shared.flatMap(entriesOf).find(isIt));
  if (!entry)
    throw new UserError(t`There is no profile “${name}”. There are: ${profileNames(settings).join(', ')}.`);

  const { data, error } = Written.safeParse(entry);
  if (!data) {
    const faults = error.issues.map(({ path, message }) => `${String(path[0] ?? t`it`)} ${message}`);
    throw new UserError(t`The profile “${name}” in patchbay.profiles is wrong: ${faults.join('; ')}.`);
  }
  return {
    ...data,
    access: narrower(data.access ?? settings.access, own ? settings.ceiling : settings.access),
    timeoutMinutes: data.timeoutMinutes ?? settings.timeoutMinutes,
  };
}

const entriesOf = (setting: unknown): unknown[] => (Array.isArray(setting) ? setting : []);

const nameOf = (entry: unknown) => Named.safeParse(entry).data?.name;
