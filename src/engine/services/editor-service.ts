import type { ChangeTracker } from '../../changes/change-tracker.ts';
import { messageOf, UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Log } from '../../common/log.ts';
import { faultOfUrl } from '../../model/webhook.ts';
import type { Webhook } from '../../tasks/webhook.ts';
import type { HandlersOf } from '../client.ts';
import type { Editors } from '../editors.ts';
import type { Projects } from '../projects.ts';
import type { SecretStore } from '../secret-store.ts';
import type { SettingsStore } from '../settings-store.ts';
import type { Sources } from '../sources.ts';

interface EditorParts {
  readonly settings: SettingsStore;
  readonly secrets: SecretStore;
  readonly sources: Sources;
  readonly projects: Projects;
  readonly editors: Editors;
  readonly changes: ChangeTracker;
  readonly webhook: Webhook;
  readonly log: Log;
  /** The settings or the open folders have changed. */
  onSettings(): void;
}

/** Takes in what a window says of itself. */
export function editorHandlers(parts: EditorParts): HandlersOf<'editor' | 'webhook'> {
  const { settings, secrets, sources, projects, editors, changes, webhook, log } = parts;
  // The engine goes by what it was told even if the disk has no room for it.
  const logUnsaved = (error: unknown) => log.warn(`Could not save the settings: ${messageOf(error)}`);

  return {
    async 'editor.settings'(given, client) {
      if (!client.editor) return;
      const before = settings.user;
      const { server, hrackPath, hrackTransport } = given.user;
      const folders = given.folders.map(({ path }) => path);
      const { serverPassword } = given;
      // An editor that never had the password must not erase the one that another gave.
      const speaksOfPassword = (serverPassword ?? client.editor.settings.serverPassword) !== undefined;
      if (server.serverUrl && speaksOfPassword && secrets.passwordFor(server.serverUrl) !== serverPassword)
        secrets.setPassword(server.serverUrl, serverPassword).catch(logUnsaved);
      client.editor.settings = given;
      settings.take(given);
      client.feed?.showFolders(folders);
      parts.onSettings();
      if (before.hrackPath !== hrackPath || before.hrackTransport !== hrackTransport)
        sources.awaitBeforeCurrent(sources.hrack.reconnect());
      for (const folder of folders) await projects.followRename(folder).catch(logUnsaved);
      settings.save().catch(logUnsaved);
    },

    'editor.documents'(documents, { editor }) {
      if (editor) editor.documents = documents;
      editors.noteDocuments();
    },

    'editor.saved': ({ path }) => changes.noteSave(path),

    async 'webhook.set'({ target, isImport }) {
      const fault = target && faultOfUrl(target.url);
      if (fault) throw new UserError(fault);
      if (isImport && secrets.webhook !== undefined) return undefined;
      await secrets.setWebhook(target);
      return target && !isImport ? webhook.tell(t`Patchbay test message`, 'done') : undefined;
    },
  };
}
