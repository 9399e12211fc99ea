/** From the loosest to the strictest. */
const ACTIONS = ['allow', 'ask', 'deny'] as const;

export type Action = (typeof ACTIONS)[number];

/** In a list of rules the last one that matches decides. */
export interface Rule {
  readonly permission: string;
  readonly pattern: string;
  readonly action: Action;
}

export const strictness = (action: Action): number => ACTIONS.indexOf(action);

const atLeast = (floor: Action, rule: Rule): Rule =>
  strictness(rule.action) < strictness(floor) ? { ...rule, action: floor } : rule;

/** OpenCode's wildcards: `*` crosses slashes, and `git *` also matches a bare `git`. */
export function matches(pattern: string, text: string): boolean {
  const source = pattern
    .replaceAll('\\', '/')
    .replace(/[$()+.[\]^{|}]/g, '\\$&')
    .replaceAll('?', '.')
    .replaceAll('*', '.*')
    .replace(/ \.\*$/, '(?: .*)?');
  return new RegExp(`^${source}$`, 's').test(text.replaceAll('\\', '/'));
}

export const decide = (rules: readonly Rule[], permission: string, text: string): Action =>
  rules.findLast((rule) => matches(rule.permission, permission) && matches(rule.pattern, text))?.action ??
  'ask';

/** The rules that can decide one permission, under its own name. The first one matches everything. */
export function rulesFor(rules: readonly Rule[], permission: string): Rule[] {
  const own = [{ permission, pattern: '*', action: 'ask' } as const, ...rules]
    .filter((rule) => matches(rule.permission, permission))
    .map((rule) => ({ ...rule, permission }));
  return own.slice(own.findLastIndex((rule) => rule.pattern === '*'));
}

/**
 * Rules that hold the targets to at least `floor`. A session's rules override the user's, so the
 * user's denies are said again after them, with the exceptions that follow those denies.
 */
export function restrict(
  user: readonly Rule[],
  targets: readonly Omit<Rule, 'action'>[],
  floor: Action,
): Rule[] {
  const firstDeny = user.findIndex((rule) => rule.action === 'deny');
  const repeated = floor === 'deny' || firstDeny < 0 || targets.length === 0 ? [] : user.slice(firstDeny);
  return [
    ...targets.map((target) => ({ ...target, action: floor })),
    ...repeated.map((rule) => atLeast(floor, rule)),
  ];
}

/** The user's rules for paths below `folder`, and at least `floor` for all other paths. */
export function confine(user: readonly Rule[], folder: string, floor: Action): Rule[] {
  return user.flatMap((rule) => {
    if (rule.pattern.startsWith(`${folder}/`)) return [rule];
    const inside = rule.pattern.startsWith('*') ? [`${folder}/${rule.pattern}`] : [];
    if (rule.pattern === '*') inside.push(folder);
    return [atLeast(floor, rule), ...inside.map((pattern) => ({ ...rule, pattern }))];
  });
}
