import { readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { VSIX } from '../../test/rig/editor/fixture.ts';
import { median, report } from './report.ts';
import { type BenchSetup, setUpBench } from './setup.ts';

const IDLE_MS = 20_000;

/** The editor's own figure, from its list of running extensions. */
async function activationOf({ window, baseline }: BenchSetup, name: RegExp): Promise<number> {
  await baseline('run', 'workbench.action.showRuntimeExtensions');
  const row = window.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: name });
  return Number(/(\d+)ms/.exec(await row.locator('.activation-time').innerText())?.[1]);
}

async function idlePercent({ baseline }: BenchSetup): Promise<number> {
  const pid = await baseline('pid');
  const busyMs = () => Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8'), 10) / 1e6;
  await sleep(IDLE_MS / 2);
  const before = busyMs();
  await sleep(IDLE_MS);
  return ((busyMs() - before) / IDLE_MS) * 100;
}

export async function benchFootprint(): Promise<void> {
  const [setup, without] = [await setUpBench(1), await setUpBench(1, { hasPatchbay: false })];
  report(
    'Idle extension host',
    '% of a core',
    ...(await Promise.all([idlePercent(setup), idlePercent(without)])),
  );
  report(
    'Processes started by an idle window',
    '',
    setup.processes(/opencode\.exe|engine\.cjs|hrack/).length,
  );
  await without.clear();

  const [ours, empty]: [number[], number[]] = [[], []];
  for (let round = 0; round < 5; round++) {
    await setup.window.tidy();
    await setup.window.reload();
    await sleep(5000);
    ours.push(await activationOf(setup, /Patchbay for/));
    empty.push(await activationOf(setup, /empty/));
  }
  report('Activation', 'ms', median(ours), median(empty));
  report('Size of the .vsix', 'KB', statSync(VSIX).size / 1024);
  await setup.clear();
}
