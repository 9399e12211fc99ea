import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, stat, utimes } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import { writeAtomic } from '../../platform/atomic-write.ts';
import { isBeforeBoot } from '../../platform/boot.ts';
import { pathsIn, unlessAbsent } from '../../platform/files.ts';
import { readChecked, writePrivate } from '../../platform/json.ts';
import { isRunning } from '../../platform/tagged-processes.ts';
import { firstReleasePaths } from './first-release.ts';

/** The originals stay for this long, by when the copies are on disk whatever happens to the power. */
const KEPT_MS = 10 * 60_000;

const Installations = z.object({ version: z.literal(1), runtimes: z.record(z.string(), z.unknown()) });

/**
 * Copies the journals of edits and HRack's turns, whose formats have not changed. Several editors' files merge,
 * since each record is a file of its own. A window of the first release that is still open keeps using the originals.
 * Resolves to whether there was anything new.
 */
export async function copyFiles(storage: string, home: string): Promise<boolean> {
  const old = firstReleasePaths(storage);
  if (![old.changes, old.hrack].some((path) => existsSync(path))) return false;
  const startedAt = Date.now();
  // A file that was copied once may since have been removed, as the record of an undo is by its redo.
  const since = (await readChecked(old.copiedUntil, z.number())) ?? 0;
  const copied =
    (await copyFolders(old.changes, join(home, 'changes-v1'), since)) +
    (await copyFolders(join(old.hrack, 'turns'), join(home, 'hrack/turns'), since));
  await mergeInstallations(
    join(old.hrack, 'installations.json'),
    join(home, 'hrack/installations.json'),
    since,
  );
  if (copied > 0 || since === 0) await writePrivate(old.copiedUntil, startedAt);
  else if (startedAt - since > KEPT_MS && !(await hasOpenWindow(old.windows))) {
    for (const path of [old.changes, old.hrack, old.windows, old.copiedUntil])
      await rm(path, { recursive: true, force: true });
  }
  return copied > 0;
}

/** Resolves to how many files it copied. */
async function copyFolders(from: string, to: string, since: number): Promise<number> {
  let copied = 0;
  for (const folder of await pathsIn(from)) {
    const target = join(to, basename(folder));
    // A record must not arrive before the contents that it names, which have no extension.
    const files = (await pathsIn(folder)).sort(
      (a, b) => Number(basename(a).includes('.')) - Number(basename(b).includes('.')),
    );
    for (const file of files) {
      const copy = join(target, basename(file));
      const changedAt = await changeTimeOf(file);
      // Only a summary and HRack's turns are ever rewritten. File times are coarser than the clock.
      const isNew = changedAt > (existsSync(copy) ? (await changeTimeOf(copy)) + 1 : Math.max(since - 50, 0));
      const data = isNew ? await readFile(file).catch(unlessAbsent) : undefined;
      if (!data) continue;
      await mkdir(target, { recursive: true, mode: 0o700 });
      await writeAtomic(copy, data);
      await utimes(copy, new Date(), new Date(changedAt));
      copied++;
    }
  }
  return copied;
}

/** Zero for a file that has gone. */
const changeTimeOf = async (file: string) => (await stat(file).catch(unlessAbsent))?.mtimeMs ?? 0;

async function mergeInstallations(from: string, to: string, since: number): Promise<void> {
  const old = await readChecked(from, Installations);
  if (!old || (await changeTimeOf(from)) < since) return;
  await writePrivate(to, {
    ...old,
    runtimes: { ...old.runtimes, ...(await readChecked(to, Installations))?.runtimes },
  });
}

/** Each window had a file named after its process. */
async function hasOpenWindow(windows: string): Promise<boolean> {
  for (const file of await pathsIn(windows)) {
    if (!isBeforeBoot(await changeTimeOf(file)) && isRunning(Number(basename(file)))) return true;
  }
  return false;
}
