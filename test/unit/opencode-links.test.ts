import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { withLinks } from '../../src/access/symlinks.ts';
import { createSandbox } from '../rig/sandbox.ts';

const sandbox = createSandbox();
const outside = sandbox.folder('outside');
afterAll(sandbox.remove);

function link(folder, links) {
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    symlinkSync(target, join(folder, path));
  }
  return folder;
}
const linksOf = async (folder, root = folder) => (await withLinks(Promise.resolve({ root }), folder)).links;

test('names the links that lead out, nowhere or to a guarded file, as rules spell them', async () => {
  const folder = link(sandbox.folder('app', { 'AGENTS.md': '', 'opencode.json': '', '.vscode/a': '' }), {
    'CLAUDE.md': 'AGENTS.md',
    self: '.',
    'src/共享': outside,
    up: '..',
    dangling: join(outside, 'missing'),
    circle: 'circle',
    config: 'opencode.json',
    editor: '.vscode',
    'node_modules/@me/linked': outside,
    'node_modules/package/own': outside,
  });
  expect(await linksOf(folder, sandbox.root)).toEqual(
    ['circle', 'config', 'dangling', 'editor', 'node_modules/@me/linked', 'src/共享', 'up'].map(
      (path) => `app/${path}`,
    ),
  );
});

test('sees a link that is made later', async () => {
  const folder = sandbox.folder('later');
  expect(await linksOf(folder)).toEqual([]);
  link(folder, { out: outside });
  await expect.poll(() => linksOf(folder)).toEqual(['out']);
});

test.each([
  ['node_modules/', ['node_modules', 'one']],
  ['', ['']],
])('lets the folder %j stand in for too many links', async (prefix, expected) => {
  const many = Object.fromEntries(Array.from({ length: 101 }, (_, index) => [`${prefix}${index}`, outside]));
  const folder = link(sandbox.folder(`many ${prefix.length}`), { ...many, one: outside });
  expect(await linksOf(folder)).toEqual(expected);
});
