import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { engineOn } from '../engine/fixture.ts';
import { kill } from '../rig/processes.ts';
import { OPENCODE } from '../rig/sandbox.ts';
import { createOpenCodeFixture } from './fixture.ts';

/** One real OpenCode for the tests of a block, each of which gets an engine of its own. */
export function useEngine(generation, config) {
  const fixture = {};
  beforeAll(async () => void Object.assign(fixture, await createOpenCodeFixture(generation, config)));
  afterAll(() => fixture.end?.());

  fixture.open = (folder, settings, options) => {
    const machine = engineOn(fixture.sandbox);
    onTestFinished(async () => {
      await machine.close();
      kill(fixture.processes(/engine\.cjs/));
    });
    const server = { opencodePath: OPENCODE[generation] };
    const user = { server, runner: 'server', ...settings };
    return machine.window([folder], { user, ...options });
  };
  return fixture;
}
