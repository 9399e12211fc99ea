import type { Buffers } from '../changes/write-files.ts';
import { Emitter } from '../common/emitter.ts';
import { messageOf, UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import { folderKey, folderName, isInside } from '../common/paths.ts';
import { nextEvent } from '../common/wait-for.ts';
import type { Task } from '../model/task.ts';
import { Postponed } from '../tasks/runner.ts';
import type { Client, EditorState } from './client.ts';

/** The connected windows, as far as the engine needs them: their folders, and the files that they have open. */
export class Editors {
  readonly #clients: ReadonlySet<Client>;
  readonly #documentsChanged = new Emitter();

  constructor(clients: ReadonlySet<Client>) {
    this.#clients = clients;
  }

  get states(): EditorState[] {
    return [...this.#clients].flatMap(({ editor }) => editor ?? []);
  }

  get folders(): string[] {
    return this.states.flatMap(({ settings }) => settings.folders.map(({ path }) => path));
  }

  get openFiles(): string[] {
    return this.states.flatMap(({ documents }) => documents.open);
  }

  readonly buffers: Buffers = {
    read: async (path) => this.#typingIn(path)?.ask('buffer.read', { path }),
    outdatedBase: async (path) => this.#typingIn(path)?.ask('buffer.outdatedBase', { path }),
    write: async (path, from, to) => {
      const client = this.#typingIn(path);
      if (!client) throw new UserError(t`it was saved or closed just now.`);
      await client.ask('buffer.write', { path, from, to });
    },
  };

  /** To be called when a window has said what it has open, and when one has gone. */
  noteDocuments(): void {
    this.#documentsChanged.emit();
  }

  /** Undefined if no window has the file's folder. */
  async encodingOf(path: string): Promise<string | undefined> {
    const hasIt = ({ editor }: Client) =>
      editor?.settings.folders.some((folder) => isInside(folder.path, path));
    return this.#clients.values().find(hasIt)?.ask('file.encoding', { path });
  }

  /** Has every window save a task's files. The task waits for typing that has to be merged first. */
  async saveFiles({ access, files }: Task): Promise<void> {
    if (access === 'read') return;
    const isAbout = (path: string) => files.some((file) => isInside(file, path));
    for (const client of this.#clients
      .values()
      .filter(({ editor }) => editor?.documents.unsaved.some(isAbout))) {
      // From before the question, as a merge can end while the answer is on its way.
      const changed = nextEvent(this.#documentsChanged.on);
      const [unmerged] = await client.ask('files.save', { files }).catch((error) => {
        throw new Postponed(messageOf(error), changed);
      });
      if (!unmerged) continue;
      const reason = t`Waits for you to merge your unsaved typing in ${folderName(unmerged)}.`;
      throw new Postponed(reason, changed);
    }
  }

  #typingIn(path: string): Client | undefined {
    const key = folderKey(path);
    return this.#clients
      .values()
      .find(({ editor }) => editor?.documents.unsaved.some((each) => folderKey(each) === key));
  }
}
