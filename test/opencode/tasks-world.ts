import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { bundle } from '../rig/bundle.ts';
import { createHost } from '../rig/host.ts';
import { OPENCODE } from '../rig/sandbox.ts';
import { openTasks } from './tasks-window.ts';
import { createWorld } from './fixture.ts';

/** One machine for the tests of a block, on which windows with tasks can be opened and killed. */
export function useTaskWorld(generation, config) {
  const world = {};
  const settings = (more) => ({ path: OPENCODE[generation], keeperScript: world.keeperScript, ...more });
  beforeAll(async () => void Object.assign(world, await createWorld(generation, config)));
  afterAll(() => world.end?.());

  world.open = (more) => {
    const window = openTasks(createHost(world.sandbox), settings(more));
    onTestFinished(window.close);
    return window;
  };
  /** Resolves, once the orders are in its queue, to a way to kill it. */
  world.openApart = async (folder, orders, more) => {
    const outfile = join(world.sandbox.root, 'host.cjs');
    await bundle(join(import.meta.dirname, 'tasks-host.ts'), outfile);
    const child = fork(outfile, { env: world.sandbox.env, execArgv: [] });
    child.send({ storage: createHost(world.sandbox).storage, folder, orders, ...settings(more) });
    await once(child, 'message');
    return () => child.kill('SIGKILL') && once(child, 'exit');
  };
  return world;
}
