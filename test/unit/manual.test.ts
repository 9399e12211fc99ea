import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import english from '../../package.nls.json' with { type: 'json' };

const { commands, configuration, menus, keybindings } = manifest.contributes;
const rows = readFileSync('docs/commands.md', 'utf8')
  .split('\n')
  .map((line) =>
    line
      .split('|')
      .slice(1, 3)
      .map((cell) => cell.trim().replaceAll('`', '')),
  );

it('documents every command under its title', () => {
  const documented = rows.filter(([, id]) => id?.startsWith('patchbay.'));
  expect(documented.sort()).toEqual(
    commands.map(({ title, command }) => [english[title.slice(1, -1)], command]).sort(),
  );
});

it('documents every setting with its default', () => {
  const declared = Object.entries(configuration.properties).map(([key, setting]) => [
    key,
    JSON.stringify(setting.default),
  ]);
  expect(rows.filter(([key]) => key?.startsWith('patchbay.')).sort()).toEqual(declared.sort());
});

it('binds menus and keys only to commands that exist', () => {
  const bound = [...Object.values(menus).flat(), ...keybindings].map(({ command }) => command);
  expect(commands.map(({ command }) => command)).toEqual(expect.arrayContaining(bound));
});
