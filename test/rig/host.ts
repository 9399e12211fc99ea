import { join } from 'node:path';
import type { UserError } from '../../src/common/errors.ts';
import { SourceStore } from '../../src/model/source-store.ts';
import type { SourceHost } from '../../src/sources/source.ts';
import type { Sandbox } from './sandbox.ts';

/** What one editor window gives a source, with all that it logs and reports kept for the test. */
export function createHost(sandbox: Sandbox): SourceHost & { logged: string[]; reported: UserError[] } {
  const logged: string[] = [];
  const reported: UserError[] = [];
  const record = (line: string) => void logged.push(line);
  return {
    store: new SourceStore(),
    log: { info: record, warn: record },
    storage: join(sandbox.root, 'storage'),
    env: sandbox.env,
    report: (problem) => void reported.push(problem),
    logged,
    reported,
  };
}
