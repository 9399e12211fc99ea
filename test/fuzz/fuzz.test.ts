import { join } from 'node:path';
import { execaNode } from 'execa';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { bundle } from '../rig/bundle.ts';
import { createSandbox } from '../rig/sandbox.ts';
import { TARGETS } from './targets.ts';

const { PATCHBAY_FUZZ = '1', PATCHBAY_SEED = '1' } = process.env;
const sandbox = createSandbox();
const runner = join(sandbox.root, 'run.cjs');
beforeAll(() => bundle(join(import.meta.dirname, 'run.ts'), runner));
afterAll(sandbox.remove);

it.each(Object.keys(TARGETS))(
  '%s: any input is read within the caps on time and memory',
  { timeout: 0 },
  async (name) => {
    const options = { nodeOptions: ['--max-old-space-size=512'], reject: false };
    const { exitCode, stderr } = await execaNode(runner, [name, PATCHBAY_FUZZ, PATCHBAY_SEED], options);
    expect(exitCode, stderr).toBe(0);
  },
);
