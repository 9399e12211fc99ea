import { appendFileSync, renameSync, statSync } from 'node:fs';
import type { Log } from '../common/log.ts';
import { homePaths } from '../platform/home.ts';

const MAX_BYTES = 2 ** 20;

/** Keeps the latest lines in `engine.log`, and the megabyte before them beside it. */
export function fileLog(home: string): Log {
  const file = homePaths(home).log;
  function write(level: string, message: string): void {
    try {
      if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_BYTES) renameSync(file, `${file}.old`);
      appendFileSync(file, `${new Date().toISOString()} [${level}] ${message}\n`, { mode: 0o600 });
    } catch {
      // A log that cannot be written has nowhere to say so. Connected windows still get the line.
    }
  }
  return { info: (message) => write('info', message), warn: (message) => write('warning', message) };
}
