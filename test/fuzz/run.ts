import { runInNewContext } from 'node:vm';
import * as fc from 'fast-check';
import { TARGETS } from './targets.ts';

/** Far above what linear work takes for the largest input on a busy machine, and far below quadratic work. */
const INPUT_CAP_MS = 10_000;

async function fuzz(name, scale, seed) {
  const { small, large, check } = TARGETS[name];
  const capped = async (input) =>
    void (await runInNewContext('work()', { work: () => check(input) }, { timeout: INPUT_CAP_MS }));
  await fc.assert(fc.asyncProperty(small, capped), { seed, numRuns: 300 * scale });
  if (large)
    await fc.assert(fc.asyncProperty(large, capped), { seed, numRuns: 8 * scale, endOnFailure: true });
}

const [name, scale, seed] = process.argv.slice(2);
void fuzz(name, Number(scale), Number(seed));
