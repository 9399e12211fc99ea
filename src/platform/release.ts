import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** One build of Patchbay. */
export interface Release {
  readonly version: string;
  /** Tells two builds of one version apart. */
  readonly builtAt: number;
}

/** Of the package that is installed in this folder. */
export function releaseAt(root: string): Release {
  const read = (file: string) => JSON.parse(readFileSync(join(root, file), 'utf8'));
  return { version: read('package.json').version, builtAt: read('dist/build.json').builtAt };
}

export const isNewer = (a: Release, b: Release): boolean =>
  (a.version.localeCompare(b.version, 'en', { numeric: true }) || a.builtAt - b.builtAt) > 0;
