import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import PQueue from 'p-queue';
import { expect, it, onTestFinished } from 'vitest';
import { isActive } from '../../src/model/session.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { newTaskId } from '../../src/model/task-id.ts';
import { engineOn } from '../engine/fixture.ts';
import { bundle } from '../rig/bundle.ts';
import { cliOn } from '../rig/cli.ts';
import { kill } from '../rig/processes.ts';
import { OPENCODE, PROJECT_ROOT } from '../rig/sandbox.ts';
import { script } from '../rig/script.ts';
import { createOpenCodeFixture, GENERATIONS } from './fixture.ts';

/** PATCHBAY_TASKS=200 is the long form. */
const TASKS = Number(process.env.PATCHBAY_TASKS ?? 12);
const SEED = Number(process.env.PATCHBAY_SEED ?? 20270102);
const KILLS = Math.ceil(TASKS / 4);
const PATIENCE = { timeout: 120_000, interval: 20 };

/** Each victim as often as the others, in a seeded order, with the upgrade and the full disk among them. */
async function seededFaults() {
  const kills = Array.from({ length: KILLS }, (_, index) => ['engine', 'window', 'server'][index % 3]);
  const faults = [...kills, 'upgrade', 'fullDisk'];
  const [order] = await fc.sample(fc.shuffledSubarray(faults, { minLength: faults.length }), { seed: SEED });
  return order;
}

/** A window that can be killed, and is then opened again. A task that it was sending at that moment is in doubt. */
function openWindow(sandbox, script, settings) {
  const args = [PROJECT_ROOT, sandbox.folder('editor'), JSON.stringify(settings)];
  const open = () => fork(script, args, { env: sandbox.env, execArgv: [] });
  const sending = new PQueue({ concurrency: 1 });
  let child = open();
  async function send(request) {
    child.send(request, () => {});
    const done = new AbortController();
    const [answer] = await Promise.race(['message', 'exit'].map((event) => once(child, event, done)));
    done.abort();
    return answer ?? { isInDoubt: true };
  }
  return {
    submit: (request) => sending.add(() => send({ ...request, id: newTaskId(), files: [], caller: 'user' })),
    close: () => child.kill('SIGKILL'),
    reopen() {
      child.kill('SIGKILL');
      child = open();
    },
  };
}

function newerRelease(sandbox) {
  const root = sandbox.folder('newer', { 'package.json': '{"version":"99.0.0"}' });
  cpSync(join(PROJECT_ROOT, 'dist'), join(root, 'dist'), { recursive: true });
  return root;
}

// The full disk is made with prlimit, which only Linux has.
it.runIf(process.platform === 'linux').for(GENERATIONS)(
  'on OpenCode %i, kills, an upgrade and a full disk lose no task, repeat none and leave nothing behind',
  { timeout: 120_000 + TASKS * 4000 },
  async (generation) => {
    const fixture = await createOpenCodeFixture(generation);
    onTestFinished(() => fixture.end());
    const { sandbox, model, processes } = fixture;
    sandbox.programOnPath('opencode', `exec '${OPENCODE[generation]}' "$@"`);
    sandbox.env.PATCHBAY_LINGER_MS = '1000';
    // A full disk sends no signal, as the limit on a file's size does.
    sandbox.env.NODE_OPTIONS = `--require=${sandbox.write('quiet.cjs', "process.on('SIGXFSZ', () => {})")}`;
    const folder = sandbox.folder('project');
    const settings = {
      user: { ...DEFAULT_SETTINGS, access: 'opencode', runner: 'server' },
      folders: [{ path: folder, ceiling: 'opencode', profiles: [] }],
    };
    const windowScript = join(sandbox.root, 'stand-in-window.cjs');
    await bundle(join(import.meta.dirname, '../rig/stand-in-window.ts'), windowScript);
    const windows = [0, 1].map(() => openWindow(sandbox, windowScript, settings));
    const engines = () => processes(/engine\.cjs/);
    let cli = cliOn(sandbox, folder);

    const jobs = Array.from({ length: TASKS }, (_, index) => {
      const [title, willFail] = [`Job ${index}.`, index % 5 === 4];
      const steps = [fixture.call.shell(`echo ran >> ${index}.txt`), { text: `End of ${title}` }];
      return {
        index,
        title,
        willFail,
        prompt: `${title} ${script(...(willFail ? [{ status: 401 }] : steps))}`,
      };
    });
    async function submit(job) {
      const { index, title, prompt } = job;
      if (index % 3 < 2)
        return Object.assign(job, await windows[index % 3].submit({ folder, title, prompt }));
      const { stdout, stderr, failed } = await cli.run(['run', '--detach', '--access', 'opencode', prompt]);
      return Object.assign(job, failed ? { refusal: stderr } : { id: stdout });
    }

    const limitFiles = (size) => {
      for (const { pid } of engines()) execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${size}:`]);
    };
    const harm = {
      engine: () => kill(engines()),
      server: () => kill(fixture.servers()),
      window: (round) => windows[round % 2].reopen(),
      async upgrade() {
        cli = cliOn(sandbox, folder, { root: newerRelease(sandbox) });
        await cli.json('list');
        expect(await cli.json('engine', 'status')).toMatchObject({ version: '99.0.0' });
      },
      async fullDisk() {
        await cli.json('list');
        limitFiles(0);
        const { stderr } = await cli.run(['run', '--detach', 'Refused for good']);
        limitFiles('unlimited');
        expect(stderr).toContain('EFBIG');
      },
    };

    // Each fault strikes just after a task has reached the model, while others start, end and arrive.
    await submit(jobs[0]);
    const faults = await seededFaults();
    const submissions = [];
    for (const [round, fault] of faults.entries()) {
      const share = (part) => 1 + Math.floor(((TASKS - 1) * part) / faults.length);
      const batch = jobs.slice(share(round), share(round + 1));
      const before = model.requests.length;
      submissions.push(...batch.map(submit));
      await expect.poll(() => model.requests.length, PATIENCE).toBeGreaterThan(before);
      await harm[fault](round);
    }
    await Promise.all(submissions);

    for (const window of windows) window.close();
    const observer = engineOn(sandbox).client({ inProcess: undefined });
    await observer.call('sources.whenCurrent', {});
    const rows = () => observer.store.sessions;
    await expect
      .poll(() => rows().filter(({ state }) => isActive(state)), { timeout: 60_000 + TASKS * 2000 })
      .toEqual([]);

    const tally = {};
    for (const { index, title, willFail, id, refusal, isInDoubt } of jobs) {
      const own = rows().filter((row) => row.title.startsWith(title));
      const file = join(folder, `${index}.txt`);
      const runs = existsSync(file) ? readFileSync(file, 'utf8').split('\n').length - 1 : 0;
      const { outcome, answer } = own[0] ? await observer.result(own[0].id) : {};
      // A new 2.x service tells the model to go on, and to that the scripted one says "ok".
      const isResumed = generation === 2 && outcome === 'done' && answer.endsWith('ok');
      const state = isResumed ? 'resumed' : (outcome ?? (refusal ? 'refused' : 'never sent'));
      tally[state] = (tally[state] ?? 0) + 1;
      expect(runs, title).toBeLessThan(2);
      if (isInDoubt) expect(own.length, title).toBeLessThan(2);
      else
        expect(
          own.map((row) => row.id),
          `${title} ${refusal}`,
        ).toEqual(refusal ? [] : [id]);
      if (refusal) expect(refusal).toContain('EFBIG');
      if (own.length === 0) expect(fixture.requestsFor(title), title).toEqual([]);
      else
        expect(
          [willFail ? 'failed' : 'done', 'interrupted', 'resumed'],
          `${title} ${own[0].detail}`,
        ).toContain(state);
      if (state === 'done') expect([answer, runs]).toEqual([`End of ${title}`, 1]);
    }
    expect([rows().filter(({ title }) => !title.startsWith('Job')), fixture.requestsFor('Refused')]).toEqual([
      [],
      [],
    ]);
    const serverKills = faults.filter((fault) => fault === 'server').length;
    const { interrupted = 0, resumed = 0 } = tally;
    expect(resumed).toBeLessThanOrEqual(
      model.requests.filter(({ prompt }) => !prompt.startsWith('Job')).length,
    );
    expect(interrupted + resumed).toBeLessThanOrEqual(DEFAULT_SETTINGS.concurrency * serverKills);
    if (process.env.PATCHBAY_TASKS) console.log(`OpenCode ${generation}, ${KILLS} kills:`, tally);

    observer.dispose();
    const isService = ({ command }) => generation === 2 && command.includes('--service');
    await expect.poll(() => processes().filter((each) => !isService(each))).toEqual([]);
    expect(processes().length).toBeLessThan(2);
  },
);

it('gives twenty commands that start at once one engine', async () => {
  const fixture = await createOpenCodeFixture(1);
  onTestFinished(() => fixture.end());
  const { json } = cliOn(fixture.sandbox, fixture.sandbox.root);
  expect(await Promise.all(Array.from({ length: 20 }, () => json('list')))).toEqual(Array(20).fill([]));
  await expect.poll(() => fixture.processes()).toHaveLength(1);
  const log = readFileSync(join(fixture.sandbox.env.PATCHBAY_HOME, 'engine.log'), 'utf8');
  expect(log.match(/is running as process/g)).toHaveLength(1);
});
