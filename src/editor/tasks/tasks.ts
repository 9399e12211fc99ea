import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { isActive, isOutcome } from '../../model/session.ts';
import type { OpenCodeSource } from '../../sources/opencode/index.ts';
import type { SourceHost } from '../../sources/source.ts';
import type { TaskChange } from '../../tasks/ledger.ts';
import { TaskSource } from '../../tasks/source.ts';
import { WEBHOOK_KEY, Webhook } from '../../tasks/webhook.ts';
import { Anchors } from '../delegate/anchors.ts';
import { saveFiles } from '../delegate/selection.ts';
import { TaskDecorations } from '../delegate/task-decorations.ts';
import { commandButton, notify } from '../ui/notifications.ts';
import { windowFolders } from '../workspace/folders.ts';
import { settings } from '../workspace/settings.ts';
import { concurrency, runner } from './settings.ts';

/** The queue as this window has it: with its settings, its folders, its editors and the webhook. */
export class Tasks extends TaskSource {
  readonly anchors = this.own(new Anchors(this.ledger));
  readonly webhook: Webhook;
  readonly saveFiles = saveFiles;

  constructor(host: SourceHost, secrets: vscode.SecretStorage, opencode: () => Promise<OpenCodeSource>) {
    let hasFallenBack = false;
    super(host, {
      opencode,
      opencodePath: settings.opencodePath,
      runner,
      concurrency,
      saveFiles,
      onFallback({ message }) {
        host.log.warn(`A task runs as a one-shot process. ${message}`);
        const warning = t`Tasks run as one-shot processes, which cannot ask you anything. ${message}`;
        if (!hasFallenBack) void notify('warning', warning, commandButton(t`Diagnose`, 'patchbay.diagnose'));
        hasFallenBack = true;
      },
    });
    this.webhook = new Webhook(() => secrets.get(WEBHOOK_KEY), host.log);
    this.own(new TaskDecorations(host.store, this.ledger, this.anchors));
    this.own(this.ledger.onChange((change) => this.#tellOfEnding(change)));
    this.own(this.queue.onNeedsUser(({ title }) => void this.webhook.tell(title, 'needs-you')));
    this.own(
      vscode.workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration('patchbay.tasks') && this.queue.advance(),
      ),
    );
    const restore = () => void this.queue.restore(...windowFolders()).catch(host.report);
    this.own(vscode.workspace.onDidChangeWorkspaceFolders(restore));
    restore();
  }

  #tellOfEnding({ before, after }: TaskChange): void {
    if (!before || !after || !isActive(before.state) || !isOutcome(after.state)) return;
    // Whoever pressed Stop is at the desk.
    if (after.state !== 'stopped' || after.reason) void this.webhook.tell(after.title, after.state);
  }
}
