#!/usr/bin/env node
// The `patchbay` command.

import { supportOlderNode } from '../platform/older-node.ts';

// A reader such as `head` may leave before all is printed.
process.stdout.on('error', () => process.exit(1));

void supportOlderNode()
  .then(() => import('./program.ts'))
  .then(async ({ runProgram }) => {
    process.exitCode = await runProgram(process.argv.slice(2), `${__dirname}/..`);
  });
