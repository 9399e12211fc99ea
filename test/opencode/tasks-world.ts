import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { bundle } from '../rig/bundle.ts';
import { createHost } from '../rig/host.ts';
import { OPENCODE } from '../rig/sandbox.ts';
import { createOpenCodeFixture } from './fixture.ts';
import { openTasks } from './tasks-window.ts';

/** One machine for the tests of a block, on which windows with tasks can be opened and killed. */
export function useTaskWorld(generation, config) {
  const fixture = {};
  const settings = (more) => ({ path: OPENCODE[generation], keeperScript: fixture.keeperScript, ...more });
  beforeAll(async () => void Object.assign(fixture, await createOpenCodeFixture(generation, config)));
  afterAll(() => fixture.end?.());

  fixture.open = (more) => {
    const window = openTasks(createHost(fixture.sandbox), settings(more));
    onTestFinished(window.close);
    return window;
  };
  /** Resolves, once the orders are in its queue, to a way to kill it. */
  fixture.openApart = async (folder, orders, more) => {
    const outfile = join(fixture.sandbox.root, 'host.cjs');
    await bundle(join(import.meta.dirname, 'tasks-host.ts'), outfile);
    const child = fork(outfile, { env: fixture.sandbox.env, execArgv: [] });
    child.send({ storage: createHost(fixture.sandbox).storage, folder, orders, ...settings(more) });
    await once(child, 'message');
    return () => child.kill('SIGKILL') && once(child, 'exit');
  };
  return fixture;
}
