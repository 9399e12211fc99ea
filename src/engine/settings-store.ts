import PQueue from 'p-queue';
import * as z from 'zod/mini';
import { isInside, movePath } from '../common/paths.ts';
import type { ProjectSettings } from '../model/profiles.ts';
import { DEFAULT_SETTINGS, FolderSettings, UserSettings } from '../model/settings.ts';
import { identityOf } from '../platform/folder-identity.ts';
import { homePaths } from '../platform/home.ts';
import { readChecked, writePrivate } from '../platform/json.ts';
import type { EditorSettings } from '../protocol/engine.ts';

const MOST_FOLDERS = 1000;

const KnownFolder = z.object({
  path: z.string(),
  identity: z.optional(z.string()),
  /** Absent for a folder that was only named on the command line. */
  settings: z.optional(FolderSettings),
});
type KnownFolder = z.infer<typeof KnownFolder>;

const Saved = z.object({ version: z.literal(1), user: UserSettings, folders: z.array(KnownFolder) });
type Saved = z.infer<typeof Saved>;

/** The settings that an editor last gave, and the folders that agents may work in. */
export class SettingsStore {
  readonly #writes = new PQueue({ concurrency: 1 });
  #saved: Saved;
  #onDisk: string;

  private constructor(
    private readonly file: string,
    saved: Saved,
  ) {
    this.#saved = saved;
    this.#onDisk = JSON.stringify(saved);
  }

  static async open(home: string): Promise<SettingsStore> {
    const file = homePaths(home).settings;
    return new SettingsStore(
      file,
      (await readChecked(file, Saved)) ?? { version: 1, user: DEFAULT_SETTINGS, folders: [] },
    );
  }

  get user(): UserSettings {
    return this.#saved.user;
  }

  get folders(): string[] {
    return this.#saved.folders.map(({ path }) => path);
  }

  isTrusted(path: string): boolean {
    return this.#saved.folders.some((folder) => isInside(folder.path, path));
  }

  /** A window's own settings come first. Below a project, those of the project hold. */
  forFolder(path: string, editor?: EditorSettings): ProjectSettings {
    const known = [
      ...(editor?.folders ?? []),
      ...this.#saved.folders.flatMap(({ settings }) => settings ?? []),
    ];
    const [nearest] = known
      .filter((folder) => isInside(folder.path, path))
      .sort((a, b) => b.path.length - a.path.length);
    return {
      user: editor?.user ?? this.user,
      folder: nearest ?? { path, ceiling: 'opencode', profiles: [] },
    };
  }

  /** Where a known folder was before it was renamed to this path. */
  formerPathOf(path: string): string | undefined {
    const identity = identityOf(path);
    const isIt = (known: KnownFolder) => known.identity === identity && identityOf(known.path) !== identity;
    return identity && this.#saved.folders.find(isIt)?.path;
  }

  take({ user, folders }: EditorSettings): void {
    this.#saved = { ...this.#saved, user };
    for (const settings of folders) this.#put({ path: settings.path, settings });
  }

  /** For a folder that the user named on the command line. */
  trust(path: string): void {
    this.#put({ ...this.#saved.folders.find((known) => known.path === path), path });
  }

  rename(from: string, to: string): void {
    const moved = this.#saved.folders.filter(({ path }) => isInside(from, path));
    this.#saved.folders = this.#saved.folders.filter((known) => !moved.includes(known));
    for (const { path, settings } of moved) {
      const now = movePath(path, from, to);
      if (!this.folders.includes(now))
        this.#put({ path: now, settings: settings && { ...settings, path: now } });
    }
  }

  /** Writes only what has changed. */
  save(): Promise<void> {
    return this.#writes.add(async () => {
      const text = JSON.stringify(this.#saved);
      if (text !== this.#onDisk) await writePrivate(this.file, this.#saved, { fsync: true });
      this.#onDisk = text;
    });
  }

  #put(folder: KnownFolder): void {
    const { folders } = this.#saved;
    const known = { ...folder, identity: identityOf(folder.path) };
    const index = folders.findIndex(({ path }) => path === folder.path);
    this.#saved.folders = index < 0 ? [...folders, known].slice(-MOST_FOLDERS) : folders.with(index, known);
  }
}
