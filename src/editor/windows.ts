import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { DisposableStore } from '../common/disposable-store.ts';
import { isInside } from '../common/paths.ts';
import { isBeforeBoot } from '../platform/boot.ts';
import { windowFolders } from './workspace/folders.ts';

/** Every window sees every agent. Each lists its folders in a file, so that only the right one speaks up. */
export class Windows extends DisposableStore {
  readonly #directory: string;

  constructor(storage: string) {
    super();
    this.#directory = join(storage, 'windows-v1');
    this.own(vscode.workspace.onDidChangeWorkspaceFolders(() => this.announce()));
    this.own({ dispose: () => rmSync(this.#fileOf(process.pid), { force: true }) });
  }

  announce(): void {
    mkdirSync(this.#directory, { recursive: true });
    writeFileSync(this.#fileOf(process.pid), windowFolders().join('\0'), { mode: 0o600 });
  }

  /** True for this window's folders, and for those that no window has open. */
  shouldNotifyFor(folder: string): boolean {
    const holdsIt = (roots: string[]) => roots.some((root) => root && isInside(root, folder));
    return holdsIt(windowFolders()) || !holdsIt(this.#foldersOfLiveWindows());
  }

  #foldersOfLiveWindows(): string[] {
    mkdirSync(this.#directory, { recursive: true });
    const pids = readdirSync(this.#directory).filter((name) => /^\d+$/.test(name));
    return pids.map(Number).flatMap((pid) => {
      try {
        process.kill(pid, 0);
        // After a restart of the machine the id is some other program's.
        const isStale = isBeforeBoot(statSync(this.#fileOf(pid)).mtimeMs);
        return isStale ? [] : readFileSync(this.#fileOf(pid), 'utf8').split('\0');
      } catch {
        rmSync(this.#fileOf(pid), { force: true });
        return [];
      }
    });
  }

  #fileOf(pid: number): string {
    return join(this.#directory, String(pid));
  }
}
