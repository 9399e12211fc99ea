import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createVSIX } from '@vscode/vsce';
import { build } from 'esbuild';
import { setUpDesk, VSIX } from '../../test/rig/editor/desk.ts';
import { freePort } from '../../test/rig/ports.ts';
import { PROJECT_ROOT } from '../../test/rig/sandbox.ts';
import type { BaselineActions } from './baseline.ts';

const BASELINE = join(PROJECT_ROOT, '.cache/baseline');
/** Long enough for the editor's own start-up work to be over. */
const SETTLE_MS = 4000;

export type Stand = Awaited<ReturnType<typeof setUpStand>>;

export async function packageBaseline(): Promise<void> {
  const manifest = {
    name: 'baseline',
    publisher: 'patchbay',
    version: '0.0.0',
    engines: { vscode: '^1.101.0' },
    main: 'baseline.cjs',
    files: ['baseline.cjs'],
    activationEvents: ['onStartupFinished'],
  };
  mkdirSync(BASELINE, { recursive: true });
  writeFileSync(join(BASELINE, 'package.json'), JSON.stringify(manifest));
  const entryPoints = [join(import.meta.dirname, 'baseline.ts')];
  await build({
    entryPoints,
    outfile: join(BASELINE, manifest.main),
    bundle: true,
    platform: 'node',
    external: ['vscode'],
  });
  const lenient = { dependencies: false, allowMissingRepository: true, skipLicense: true };
  await createVSIX({ cwd: BASELINE, packagePath: `${BASELINE}.vsix`, ...lenient });
}

/** A fresh editor with Patchbay and the baseline extension, open on a small project. */
export async function setUpStand(generation: 1 | 2, { hasPatchbay = true } = {}) {
  const port = await freePort();
  const vsix = [...(hasPatchbay ? [VSIX] : []), `${BASELINE}.vsix`];
  const desk = await setUpDesk({ generation, vsix, env: { BASELINE_PORT: `${port}` } });
  const folder = desk.sandbox.folder('project', { 'notes.txt': 'export const add = (a, b) => a - b;\n' });
  const window = await desk.openWindow(folder);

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
  return { ...desk, generation, folder, window, baseline };
}

export async function until<T>(probe: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(10)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${probe}`);
}
