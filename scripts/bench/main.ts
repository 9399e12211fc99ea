import { availableParallelism, cpus } from 'node:os';
import { benchChanges } from './changes.ts';
import { benchCli } from './cli.ts';
import { benchConversation, benchHrack } from './conversation.ts';
import { benchDelegation, benchLargeProject } from './delegate.ts';
import { benchFootprint } from './footprint.ts';
import { benchBigInput, benchCrowd } from './load.ts';
import { benchLongSessions, benchNewSession } from './opening.ts';
import { type BenchSetup, packageExtension, setUpBench } from './setup.ts';
import { benchStream } from './stream.ts';

async function on(generations: (1 | 2)[], bench: (setup: BenchSetup) => Promise<void>): Promise<void> {
  for (const generation of generations) {
    const setup = await setUpBench(generation);
    await bench(setup).finally(setup.clear);
  }
}

const GROUPS: Record<string, () => Promise<unknown>> = {
  delegate: () => benchDelegation(1).then(() => benchDelegation(2)),
  cli: () => benchCli(1).then(() => benchCli(2)),
  conversation: () => on([1, 2], benchConversation),
  hrack: () => on([1], benchHrack),
  stream: () => on([1, 2], benchStream),
  long: () => on([1], benchLongSessions),
  new: benchNewSession,
  footprint: benchFootprint,
  big: () => on([1], benchBigInput),
  project: benchLargeProject,
  changes: () => on([1], benchChanges),
  crowd: () => on([1], benchCrowd),
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(GROUPS);
const unknown = wanted.find((name) => !GROUPS[name]);
if (unknown) throw new Error(`There is no group "${unknown}". There are: ${Object.keys(GROUPS).join(', ')}.`);

await packageExtension('baseline');
await packageExtension('empty');
console.log(`\n${availableParallelism()} cores of ${cpus()[0]?.model}\n`);
console.log('| Measure | Patchbay | Baseline | Ratio |\n|---|---|---|---|');
for (const name of wanted) await GROUPS[name]?.();
process.exit();
