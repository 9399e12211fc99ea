import { LRUCache } from 'lru-cache';
import { isUtf8 } from './bytes.ts';
import { type FileVersion, readVersion } from './disk.ts';

const VERSIONS_PER_FILE = 12;
const BYTES_HELD = 64 * 2 ** 20;
const SETTLING_MS = 1000;

export interface FileSnapshot extends FileVersion {
  readonly lastSeenAt: number;
}

/**
 * What files looked like while agents were at work, in memory only. OpenCode reports no exact record of
 * what an edit replaced, so Patchbay looks for itself whenever one may be coming.
 */
export class FileSnapshotCache {
  readonly #files = new LRUCache<string, FileSnapshot[]>({
    maxSize: BYTES_HELD,
    // A file with more than this would be dropped as it is added.
    sizeCalculation: (versions) => Math.min(sizeOf(versions) + 1, BYTES_HELD),
  });

  /** Adds what is there now, and returns all that was seen of the file, oldest first. */
  look(path: string): readonly FileSnapshot[] {
    const seen = this.#files.get(path) ?? [];
    const last = seen.at(-1);
    const version = readVersion(path, last, last && !isUnsettled(last));
    const earlier = version === last || (last && wasMidWrite(last)) ? seen.slice(0, -1) : seen;
    const all = withoutSurplus([...earlier, { ...version, lastSeenAt: Date.now() }]);
    this.#files.set(path, all);
    return all;
  }

  has(path: string): boolean {
    return this.#files.has(path);
  }

  clear(): void {
    this.#files.clear();
  }
}

/** Drops the oldest version, unless it is the last that OpenCode has not yet garbled. */
function withoutSurplus(versions: FileSnapshot[]): FileSnapshot[] {
  if (versions.length <= VERSIONS_PER_FILE) return versions;
  const [oldest, next] = versions.slice(0, 2).map(({ content }) => isUtf8(content ?? ''));
  return versions.toSpliced(!oldest && next ? 1 : 0, 1);
}

const sizeOf = (versions: readonly FileVersion[]) =>
  versions.reduce((total, { content }) => total + (content?.length ?? 0), 0);

/** Seen only just after it was touched, so that a write may still have been under way. */
export const isUnsettled = ({ changedAt = Number.NaN, lastSeenAt }: FileSnapshot): boolean =>
  lastSeenAt - changedAt < SETTLING_MS;

/** Some ways to overwrite a file empty it first. */
const wasMidWrite = (snapshot: FileSnapshot) => snapshot.content === '' && isUnsettled(snapshot);
