import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { OPENCODE } from '../../test/rig/sandbox.ts';
import { bareClient } from './bare-client.ts';
import { alternate, median, report } from './report.ts';
import { addressOf, type BenchSetup, setUpBench, until } from './setup.ts';

const TYPING_MS = 4000;

const arrival = async ({ model }: BenchSetup, prompt: string) =>
  (await until(() => model.requests.find((request) => request.prompt.includes(prompt)))).at;

async function delegate(setup: BenchSetup, instruction: string, typingMs: number): Promise<number> {
  const { window } = setup;
  for (const key of ['k', 'Enter']) await window.page.keyboard.press(`ControlOrMeta+${key}`);
  await window.waitForQuickInput('Delegate');
  await Promise.all([window.quickBox.fill(instruction), sleep(typingMs)]);
  const pressedAt = Date.now();
  await window.page.keyboard.press('Enter');
  const took = (await arrival(setup, instruction)) - pressedAt;
  await window.toast(`Done: “${instruction}”`).waitFor();
  await setup.baseline('run', 'notifications.clearAll');
  return took;
}

/** A title is given, as Patchbay gives one, so that neither pays for a second model call. */
async function coldRun(setup: BenchSetup, input: string): Promise<number> {
  const { generation, folder, sandbox } = setup;
  const place = generation === 1 ? ['--dir', folder] : ['--standalone'];
  const options = { cwd: folder, env: { ...sandbox.env, PWD: folder }, extendEnv: false, input };
  const startedAt = Date.now();
  await execa(OPENCODE[generation], ['run', '--format', 'json', '--title', 'Run', ...place], options);
  return (await arrival(setup, input)) - startedAt;
}

async function onBareClient(
  setup: BenchSetup,
  client: Awaited<ReturnType<typeof bareClient>>,
  prompt: string,
) {
  await sleep(1000);
  const startedAt = Date.now();
  await client.prompt(await client.create(), prompt);
  return (await arrival(setup, prompt)) - startedAt;
}

async function firstTask(setup: BenchSetup): Promise<number> {
  // OpenCode sets up its database on its very first run, which a user has long behind them.
  await coldRun(setup, 'Set up');
  await setup.window.openFile('notes.txt');
  await setup.window.page.keyboard.press('ControlOrMeta+a');
  await setup.window.statusBar.getByText('selected').waitFor();
  return delegate(setup, 'First task', TYPING_MS);
}

/** Every turn is preceded by a search of the project for links. */
export async function benchLargeProject(): Promise<void> {
  async function tasksAmong(folders: number) {
    const setup = await setUpBench(2);
    for (let index = 0; index < folders; index++) setup.sandbox.folder(`project/${index % 100}/${index}`);
    const first = await firstTask(setup);
    const [later = 0] = await alternate(7, (turn) => delegate(setup, `Later task ${turn}`, 1000));
    await setup.clear();
    return { first, later };
  }
  const [large, tenth] = [await tasksAmong(20_000), await tasksAmong(2000)];
  report('Delegate among 20,000 folders, first task (baseline: a tenth)', 'ms', large.first, tenth.first);
  report('Delegate among 20,000 folders, later tasks (baseline: a tenth)', 'ms', large.later, tenth.later);
}

export async function benchDelegation(generation: 1 | 2): Promise<void> {
  const first: number[] = [];
  const later: number[] = [];
  const cold: number[] = [];
  const floor: number[] = [];
  for (let round = 0; round < 3; round++) {
    const setup = await setUpBench(generation);
    first.push(await firstTask(setup));
    const client = await bareClient(await addressOf(setup));
    const [ours = 0, theirs = 0, bare = 0] = await alternate(
      5,
      (turn) => delegate(setup, `Later task ${turn}`, 1000),
      (turn) => coldRun(setup, `Cold run ${turn}`),
      (turn) => onBareClient(setup, client, `Bare task ${turn}`),
    );
    later.push(ours);
    cold.push(theirs);
    floor.push(bare);
    await setup.clear();
  }
  report(`Delegate on ${generation}.x, first task`, 'ms', median(first), median(cold));
  report(`Delegate on ${generation}.x, later tasks`, 'ms', median(later), median(cold));
  report(`Floor of a later task on ${generation}.x: the bare client`, 'ms', median(floor), median(cold));
}
