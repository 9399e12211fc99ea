import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { rulesOfLevel } from '../../src/access/level-rules.ts';
import { decide, matches, strictness } from '../../src/access/rules.ts';

const RUNS = { seed: 7, numRuns: 600 };
const PERMISSIONS = ['read', 'edit', 'bash', 'grep', 'webfetch', 'external_directory', 'task', 'mcp_send'];
const PATHS = [
  'a.ts',
  'a.lock',
  '.env',
  'src/a.ts',
  'src/a.lock',
  '.vscode/a.lock',
  'src/.git/config',
  'opencode.json',
];
const TARGETS = [
  ...PATHS,
  ...PATHS.map((path) => `app/${path}`),
  '../a.ts',
  'rm -rf x',
  'git',
  'git push',
  'helper',
];

const rule = fc.record({
  permission: fc.constantFrom('*', 'mcp_*', ...PERMISSIONS),
  pattern: fc.constantFrom(
    '*',
    '*.lock',
    '*.env',
    'src/*',
    'app/src/*',
    '*app/a.*',
    '.vscode/*',
    'rm *',
    'git *',
    'helper',
  ),
  action: fc.constantFrom('allow', 'ask', 'deny'),
});
const rules = fc
  .array(rule, { maxLength: 6 })
  .map((own) => [{ permission: '*', pattern: '*', action: 'allow' }, ...own]);

const setting = fc
  .record({
    user: rules,
    helperOwn: fc.array(rule, { maxLength: 2 }),
    access: fc.constantFrom('read', 'ask', 'edit'),
    kind: fc.constantFrom('task', 'conversation'),
    boundary: fc.constantFrom(undefined, { inside: 'app' }, { outside: '../*' }),
    subagentsInherit: fc.boolean(),
  })
  .map(({ user, helperOwn, access, kind, ...rest }) => {
    const main = { name: 'build', mode: 'primary', hidden: false, rules: user };
    const helper = { name: 'helper', mode: 'subagent', hidden: false, rules: [...user, ...helperOwn] };
    const policy = { agents: [main, helper], launch: 'task', neverAsk: [], approvals: [], ...rest };
    return { user, helper, access, policy, level: rulesOfLevel({ version: 1, kind, access }, policy, main) };
  });

const loosened = (own, level, permissions) =>
  permissions.flatMap((permission) =>
    TARGETS.filter(
      (target) =>
        strictness(decide([...own, ...level], permission, target)) <
        strictness(decide(own, permission, target)),
    ).map((target) => `${permission} ${target}`),
  );

test('a level never loosens the user’s rules', async () => {
  await fc.assert(
    fc.property(setting, ({ user, level }) => void expect(loosened(user, level, PERMISSIONS)).toEqual([])),
    RUNS,
  );
});

test('a subagent starts unasked only if the level loosens none of its own rules', async () => {
  const unasked = (await fc.sample(setting, RUNS)).filter(
    ({ user, level }) => decide([...user, ...level], 'task', 'helper') === 'allow',
  );
  expect(unasked.length).toBeGreaterThan(50);
  for (const { helper, level, policy } of unasked) {
    expect(policy.subagentsInherit).toBe(true);
    expect(
      loosened(
        helper.rules,
        level,
        PERMISSIONS.filter((permission) => permission !== 'task'),
      ),
    ).toEqual([]);
  }
});

test('no rule of the user’s opens what a level closes', async () => {
  const closes = fc.property(setting, ({ user, level, access, policy: { boundary } }) => {
    const edits =
      access === 'edit' ? TARGETS.filter((path) => /\.vscode|\.git\/|opencode\.json/.test(path)) : TARGETS;
    const beyond = boundary?.inside ? PATHS : boundary ? ['../a.ts'] : [];
    const closed = [
      ...['bash', 'webfetch', 'external_directory', 'mcp_send'].flatMap((permission) =>
        TARGETS.map((target) => [permission, target]),
      ),
      ...[...edits, ...beyond].map((path) => ['edit', path]),
      ...beyond.map((path) => ['read', path]),
    ];
    const loosest = Math.min(
      ...closed.map(([permission, target]) => strictness(decide([...user, ...level], permission, target))),
    );
    expect(loosest).toBeGreaterThanOrEqual(strictness(access === 'read' ? 'deny' : 'ask'));
  });
  await fc.assert(closes, RUNS);
});

test.each([
  ['git *', 'git', true],
  ['git *', 'gitk', false],
  ['*.env', 'a/b/.env', true],
  ['a.?s', 'a.ts', true],
  ['a.ts', 'axts', false],
  ['(a)+', '(a)+', true],
  ['.git/*', '.git\\hooks\\x', true],
  ['echo *', 'echo a\nb', true],
])('the pattern %j on %j is %s', (pattern, text, expected) => {
  expect(matches(pattern, text)).toBe(expected);
});
