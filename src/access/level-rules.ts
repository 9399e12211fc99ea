import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { Access } from '../model/access.ts';
import { type Action, confine, decide, matches, type Rule, restrict, rulesFor, strictness } from './rules.ts';

export interface Agent {
  readonly name: string;
  readonly mode: 'primary' | 'subagent' | 'all';
  readonly hidden: boolean;
  readonly description?: string;
  readonly model?: { readonly providerID: string; readonly id: string; readonly variant?: string };
  /** OpenCode's defaults followed by the user's configuration. */
  readonly rules: readonly Rule[];
}

/** All that decides how a level is put into rules for one folder. */
export interface Policy {
  /** The default agent comes first. */
  readonly agents: readonly Agent[];
  /** The permission to start a subagent. */
  readonly launch: string;
  /** Whether a subagent gets all of its parent's rules in place of its own, or only the denies. */
  readonly subagentsInherit: boolean;
  /** Tools that reach outside the folder and cannot be made to ask. */
  readonly neverAsk: readonly string[];
  /** OpenCode takes the whole repository for "inside". This tells the folder from the rest of it. */
  readonly boundary?: { readonly inside: string } | { readonly outside: string };
  /** The folder that the paths in rules are relative to. */
  readonly root: string;
  /** Paths in the folder that lead out of it, or to a guarded file. */
  readonly links?: readonly string[];
  /** Saved "Always" answers, which silence every rule that asks. */
  readonly approvals: readonly Omit<Rule, 'action'>[];
}

/** These reach nothing beyond the conversation. */
const HARMLESS = ['question', 'todowrite'];
const READING = [...HARMLESS, 'read', 'grep', 'glob'];

/** What each level leaves to the user's rules. All else, unknown tools included, is asked for or denied. */
const LEFT_ALONE = {
  read: READING,
  ask: [...READING, 'skill', 'lsp'],
  edit: [...READING, 'skill', 'lsp', 'edit'],
};

export const PATH_PERMISSIONS = ['read', 'edit'];

/** Editing these runs code later, or changes what the agent may do. */
const GUARDED_PATHS = ['opencode.json', 'opencode.jsonc', '.opencode/*', '.git', '.git/*', '.vscode/*']
  .flatMap((path) => [path, `*/${path}`])
  .concat('*.code-workspace');

export const isGuarded = (path: string): boolean => GUARDED_PATHS.some((pattern) => matches(pattern, path));

export const isListed = ({ mode, hidden }: Agent): boolean => mode !== 'subagent' && !hidden;

export function agentOf({ agents }: Policy, name?: string): Agent {
  const agent = agents.find((each) => (name ? each.name === name : isListed(each)));
  if (agent) return agent;
  throw new UserError(
    name
      ? t`OpenCode has no agent named “${name}” in this folder.`
      : t`OpenCode has no primary agent in this folder.`,
  );
}

/** The session rules that tighten this agent's own to the level, and never loosen them. */
export function rulesOfLevel(
  { access, kind }: { access: Access; kind: 'task' | 'conversation' },
  policy: Policy,
  agent: Agent,
): Rule[] {
  if (access === 'opencode') return [];
  const floor = access === 'read' ? 'deny' : 'ask';
  const level = [
    ...restrict(agent.rules, [{ permission: '*', pattern: '*' }], floor),
    ...LEFT_ALONE[access].flatMap((permission) => withinFolder(permission, policy, agent, floor)),
    ...ownOutput(agent),
    ...policy.neverAsk.map((permission): Rule => ({ permission, pattern: '*', action: 'deny' })),
  ];
  // Where a subagent gets only the denies, `read` would leave it without a single tool.
  const useless = access === 'read' && !policy.subagentsInherit;
  const unsafe = kind === 'task' || useless ? 'deny' : 'ask';
  return [
    ...level,
    ...launches(level, policy, agent, unsafe),
    ...unaskable(access, policy).map((approval): Rule => ({ ...approval, action: 'deny' })),
  ];
}

/** The saved approvals that would let through what this level asks about. They are denied instead. */
export function unaskable(access: Access, { approvals }: Policy): Omit<Rule, 'action'>[] {
  if (access === 'opencode' || access === 'read') return [];
  return approvals.filter(({ permission }) => !LEFT_ALONE[access].includes(permission));
}

function withinFolder(
  permission: string,
  { boundary, links = [], approvals }: Policy,
  agent: Agent,
  floor: Action,
): Rule[] {
  const user = rulesFor(agent.rules, permission);
  if (!PATH_PERMISSIONS.includes(permission)) return user;
  const guarded = [
    ...(permission === 'edit' ? GUARDED_PATHS : []),
    ...(boundary && 'outside' in boundary ? [boundary.outside] : []),
    ...links.flatMap((link) => [link, posix.join(link, '*')]),
  ].map((pattern) => ({ permission, pattern }));
  const canAsk = !approvals.some((approval) => approval.permission === permission);
  return [
    ...(boundary && 'inside' in boundary ? confine(user, boundary.inside, floor) : user),
    ...restrict(user, guarded, canAsk ? floor : 'deny'),
  ];
}

/** OpenCode moves a long tool result to a file of its own, and tells the model to read it there. */
const ownOutput = ({ rules }: Agent): Rule[] =>
  rules.filter(
    ({ permission, pattern }, index) =>
      index === rules.length - 1 &&
      permission === 'external_directory' &&
      /tool-output[\\/]\*$/.test(pattern),
  );

function launches(level: readonly Rule[], policy: Policy, parent: Agent, unsafe: Action): Rule[] {
  const permission = policy.launch;
  const safe = policy.subagentsInherit
    ? policy.agents.filter((agent) => agent.mode !== 'primary' && !loosens(level, agent, parent, permission))
    : [];
  return [
    ...restrict(rulesFor(parent.rules, permission), [{ permission, pattern: '*' }], unsafe),
    ...safe.map(({ name }) => ({
      permission,
      pattern: name,
      action: decide(parent.rules, permission, name),
    })),
  ];
}

/** Whether rules made for the parent could grant a subagent something that its own rules withhold. */
function loosens(level: readonly Rule[], subagent: Agent, parent: Agent, launch: string): boolean {
  const permissions = new Set([...level, ...subagent.rules].map((rule) => rule.permission));
  for (const harmless of [...HARMLESS, launch]) permissions.delete(harmless);
  return permissions.values().some((permission) => {
    const own = rulesFor(subagent.rules, permission);
    if (isDeepStrictEqual(own, rulesFor(parent.rules, permission))) return false;
    const loosest = Math.min(...rulesFor(level, permission).map((rule) => strictness(rule.action)));
    return own.some((rule) => strictness(rule.action) > loosest);
  });
}
