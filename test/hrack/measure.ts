import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { HrackSource } from '../../src/sources/hrack/index.ts';
import { createHost } from '../rig/host.ts';
import { startHrack } from '../rig/hrack/index.ts';
import { createSandbox } from '../rig/sandbox.ts';
import { script } from '../rig/script.ts';

// Prints the figures in docs/hrack.md. The window runs in a process of its own, so its CPU time is its own.

const SECONDS = 20;
const ROUNDS = 10;

async function window({ root, env }) {
  const host = createHost({ root, env });
  const { store } = host;
  const tell = () => process.send({ tabs: store.sessions.length, requests: store.requests.length });
  store.onSession(tell);
  store.onRequests(tell);
  process.on('message', () => process.send({ cpu: process.cpuUsage() }));
  new HrackSource(host, { path: () => undefined, transport: () => 'auto' }).watch();
}

async function measure() {
  const sandbox = createSandbox();
  const env = { HOME: sandbox.home, XDG_RUNTIME_DIR: sandbox.env.XDG_RUNTIME_DIR };
  const child = fork(import.meta.filename, [JSON.stringify({ root: sandbox.root, env })]);
  const until = (isIt) =>
    new Promise((resolve) => {
      const listener = (message) => isIt(message) && child.off('message', listener) && resolve(message);
      child.on('message', listener);
    });
  async function cpuTime() {
    child.send('cpu');
    const { cpu } = await until(({ cpu }) => cpu);
    return cpu.user + cpu.system;
  }
  async function printLoad(what) {
    await sleep(10_000);
    const before = await cpuTime();
    await sleep(SECONDS * 1000);
    console.log(`${what}: ${(((await cpuTime()) - before) / SECONDS / 10_000).toFixed(2)}% of a core`);
  }
  const times = {
    'HRack starts, tab shows': [],
    'request shows': [],
    'answered in HRack, request clears': [],
  };
  const [appears, shows, clears] = Object.values(times);
  async function time(list, isIt) {
    const start = performance.now();
    await until(isIt);
    list.push(Math.round(performance.now() - start));
  }

  await printLoad('HRack absent');
  for (let round = 0; round < ROUNDS; round++) {
    await sleep(round * 100);
    const hrack = await startHrack(sandbox);
    const tab = hrack.openTab({ folder: sandbox.root });
    await time(appears, ({ tabs }) => tabs === 1);
    void tab.type(script({ tool: 'bash', args: { command: 'ls' } }, { hang: true }));
    await time(shows, ({ requests }) => requests === 1);
    tab.answer('allow');
    await time(clears, ({ requests }) => requests === 0);
    await Promise.all([until(({ tabs }) => tabs === 0), hrack.stop()]);
  }
  for (const [what, list] of Object.entries(times)) console.log(`${what}: at worst ${Math.max(...list)} ms`);

  const hrack = await startHrack(sandbox);
  for (let tabs = 0; tabs < 50; tabs++) hrack.openTab({ folder: sandbox.root });
  await printLoad('50 idle tabs');
  child.kill();
  await Promise.all([once(child, 'exit'), hrack.stop()]);
  sandbox.remove();
}

await (process.send ? window(JSON.parse(process.argv[2])) : measure());
