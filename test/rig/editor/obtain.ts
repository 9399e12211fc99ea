import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { downloadAndUnzipVSCode } from '@vscode/test-electron';
import { execa } from 'execa';
import { chromium } from 'playwright-core';
import which from 'which';

const CACHE = process.env.PATCHBAY_CACHE ?? join(homedir(), '.cache/patchbay');
const loudly = execa({ stdio: 'inherit' });

/** Desktop VS Code, where there is a screen to show it on and the download works. */
export async function obtainDesktop(): Promise<string | undefined> {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return undefined;
  try {
    return await downloadAndUnzipVSCode({ cachePath: join(CACHE, 'vscode') });
  } catch (error) {
    console.warn(`Desktop VS Code could not be downloaded, so code-server is used. ${error}`);
    return undefined;
  }
}

/** The Node and the script that start code-server. Its own launcher splits arguments at spaces. */
export async function obtainCodeServer(): Promise<[node: string, entry: string]> {
  const hasMicromamba = await which('micromamba', { nothrow: true });
  const { node, entry, install } = hasMicromamba ? fromCondaForge() : fromNpm();
  const finished = `${entry}.installed`;
  if (!existsSync(finished)) {
    console.log(`Installing code-server in ${CACHE}`);
    await install();
    writeFileSync(finished, '');
  }
  return [node, entry];
}

function fromCondaForge() {
  const prefix = join(CACHE, 'code-server');
  return {
    node: join(prefix, 'bin/node'),
    entry: join(prefix, 'share/code-server/out/node/entry.js'),
    install: () =>
      loudly`micromamba create --yes --quiet --prefix ${prefix} --channel conda-forge code-server=4.114`,
  };
}

function fromNpm() {
  const prefix = join(CACHE, 'code-server-npm');
  const root = join(prefix, 'node_modules/code-server');
  return {
    node: join(prefix, 'node_modules/node/bin/node'),
    entry: join(root, 'out/node/entry.js'),
    async install() {
      mkdirSync(prefix, { recursive: true });
      writeFileSync(join(prefix, 'package.json'), JSON.stringify({ allowScripts: { node: true } }));
      const npm = (cwd: string) => loudly({ cwd, env: { npm_config_local_prefix: undefined } });
      // Its install script insists on building native modules that the editor runs without.
      await npm(prefix)`npm install --ignore-scripts code-server@4.139.1 node@24`;
      await npm(prefix)`npm rebuild node`;
      await npm(join(root, 'lib/vscode'))`npm install --omit=dev --ignore-scripts`;
    },
  };
}

export async function obtainChromium(): Promise<string> {
  const names = [
    process.env.CHROMIUM,
    'chromium',
    'chromium-browser',
    'google-chrome',
    chromium.executablePath(),
  ];
  const found = names.map((name) => name && which.sync(name, { nothrow: true })).find(Boolean);
  if (found) return found;
  const download = await loudly({ reject: false, preferLocal: true })`playwright-core install chromium`;
  if (!download.failed) return chromium.executablePath();
  throw new Error(
    'No browser. Run `sudo apt-get install chromium`, or set CHROMIUM to a Chrome or Chromium program.',
  );
}
