import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RolldownOutput } from 'rolldown';

const PACKAGE_FOLDER = /.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;

/** The licence of every package of which something is in the bundles. */
export function noticesFor(bundles: readonly RolldownOutput[]): string {
  const inputs = bundles
    .flatMap(({ output }) => output)
    .flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []));
  const folders = new Set(inputs.flatMap((input) => PACKAGE_FOLDER.exec(input) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    const text = file
      ? readFileSync(join(folder, file), 'utf8').trim()
      : `Published under the ${license} licence.`;
    return { title: `${name} ${version}`, text };
  });
  const sections = [...Map.groupBy(notices, ({ text }) => text)].map(
    ([text, sharing]) => `${sharing.map(({ title }) => title).join('\n')}\n\n${text}`,
  );
  return `${['Patchbay contains these packages.', ...sections].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
