import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createVSIX } from '@vscode/vsce';
import { authorization } from '../../src/sources/opencode/connection/authorization.ts';
import { bundle } from '../../test/rig/bundle.ts';
import { setUpEditor, VSIX } from '../../test/rig/editor/fixture.ts';
import { freePort } from '../../test/rig/ports.ts';
import { PROJECT_ROOT } from '../../test/rig/sandbox.ts';
import type { Address } from './bare-client.ts';
import type { BaselineActions } from './baseline.ts';

const placeOf = (extension: string) => join(PROJECT_ROOT, '.cache', extension);
/** Long enough for the editor's own start-up work to be over. */
const SETTLE_MS = 4000;

export type BenchSetup = Awaited<ReturnType<typeof setUpBench>>;

/** Makes an extension of a file in this folder. */
export async function packageExtension(name: 'baseline' | 'empty'): Promise<void> {
  const place = placeOf(name);
  const manifest = {
    name,
    publisher: 'patchbay',
    version: '0.0.0',
    engines: { vscode: '^1.101.0' },
    main: 'main.cjs',
    files: ['main.cjs'],
    activationEvents: ['onStartupFinished'],
  };
  mkdirSync(place, { recursive: true });
  writeFileSync(join(place, 'package.json'), JSON.stringify(manifest));
  await bundle(join(import.meta.dirname, `${name}.ts`), join(place, manifest.main));
  const lenient = { dependencies: false, allowMissingRepository: true, skipLicense: true };
  await createVSIX({ cwd: place, packagePath: `${place}.vsix`, ...lenient });
}

/** A fresh editor with Patchbay and the baseline extension, open on a small project. */
export async function setUpBench(generation: 1 | 2, { hasPatchbay = true } = {}) {
  const port = await freePort();
  const vsix = [...(hasPatchbay ? [VSIX] : []), `${placeOf('empty')}.vsix`, `${placeOf('baseline')}.vsix`];
  const fixture = await setUpEditor({ generation, vsix, env: { BASELINE_PORT: `${port}` } });
  const folder = fixture.sandbox.folder('project', { 'notes.txt': 'export const add = (a, b) => a - b;\n' });
  const window = await fixture.openWindow(folder);

  async function baseline<Name extends keyof BaselineActions>(
    name: Name,
    ...args: Parameters<BaselineActions[Name]>
  ) {
    const response = await fetch(`http://127.0.0.1:${port}`, {
      method: 'POST',
      body: JSON.stringify([name, ...args]),
    });
    return (await response.json()) as Awaited<ReturnType<BaselineActions[Name]>>;
  }

  await until(() => baseline('pid').catch(() => undefined));
  await sleep(SETTLE_MS);
  return { ...fixture, generation, folder, window, baseline };
}

/** The server that Patchbay is using. */
export async function addressOf({
  generation,
  folder,
  sandbox,
  baseline,
  window,
}: BenchSetup): Promise<Address> {
  const record = generation === 1 ? 'home/patchbay/server.json' : 'home/.local/state/opencode/service.json';
  const { password } = JSON.parse(readFileSync(`${sandbox.root}/${record}`, 'utf8'));
  await baseline('run', 'patchbay.diagnose');
  const shown = window.page.locator('.view-line', { hasText: /Connected.to/ });
  const line = await shown.innerText();
  await baseline('run', 'workbench.action.closeActiveEditor');
  await shown.waitFor({ state: 'detached' });
  return {
    generation,
    directory: folder,
    baseUrl: /http\S+/.exec(line)?.[0] ?? '',
    headers: authorization(password),
  };
}

export async function until<T>(probe: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(10)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${probe}`);
}
