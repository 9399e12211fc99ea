import { join } from 'node:path';
import type { Problem } from '../../src/common/errors.ts';
import type { SourceHost } from '../../src/sources/source.ts';
import { Store } from '../../src/model/store.ts';
import type { Sandbox } from './sandbox.ts';

/** What one editor window gives a source, with all that it logs and reports kept for the test. */
export function createHost(sandbox: Sandbox): SourceHost & { logged: string[]; reported: Problem[] } {
  const logged: string[] = [];
  const reported: Problem[] = [];
  const record = (line: string) => void logged.push(line);
  return {
    store: new Store(),
    log: { info: record, warn: record },
    storage: join(sandbox.root, 'storage'),
    env: sandbox.env,
    report: (problem) => void reported.push(problem),
    logged,
    reported,
  };
}
