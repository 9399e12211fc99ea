import { basename } from 'node:path';
import * as vscode from 'vscode';
import { type ProposedFile, proposalOf } from '../../changes/proposal.ts';
import { DisposableStore } from '../../common/disposable-store.ts';
import { t } from '../../common/l10n.ts';
import { revealHidden } from '../../common/text.ts';
import type { Request } from '../../model/request.ts';
import { askerOf } from '../../model/request-summary.ts';
import type { Store } from '../../model/store.ts';
import { notify } from '../ui/notifications.ts';
import { editorUri } from '../workspace/folders.ts';
import { openOneOrAll } from './open-diff.ts';
import { SCHEMES } from './schemes.ts';
import type { Snapshots } from './snapshots.ts';

/** Shows what an edit request would do, for as long as the request waits. */
export class Proposals extends DisposableStore {
  /** The stable API tells nothing of a tab with several diffs but its label, so each gets a title of its own. */
  readonly #byTitle = new Map<string, string>();

  constructor(
    private readonly store: Store,
    private readonly snapshots: Snapshots,
  ) {
    super();
    this.own(store.onRequests(() => this.#closeSettled()));
    this.own(vscode.window.tabGroups.onDidChangeTabs(() => this.#markActive()));
    this.own(vscode.window.tabGroups.onDidChangeTabGroups(() => this.#markActive()));
    // A diff that the editor restores after a reload has lost its contents.
    void this.#close(() => true);
  }

  async show(request: Request): Promise<boolean> {
    const files = proposalOf(this.store, request);
    if (!files) return false;
    await this.#close((requestId) => requestId === request.id);
    const hold = (...what: [path: string, content: ProposedFile['before']]) =>
      this.snapshots.hold(SCHEMES.proposal, ...what).with({ fragment: request.id });
    const sides = files.map(({ path, movedTo = path, before, after }) => ({
      file: editorUri(movedTo),
      left: hold(path, before),
      // An empty side would read as a file that is emptied.
      right: hold(after === null ? t`${path} (deleted)` : movedTo, after),
    }));
    const what =
      files[0] && files.length === 1 ? describe(files[0]) : t`Change set ${this.#byTitle.size + 1}`;
    const title = revealHidden(t`${what}, proposed by ${askerOf(this.store, request)}`);
    if (files.length > 1) this.#byTitle.set(title, request.id);
    await openOneOrAll(title, sides);
    this.#closeSettled();
    if (request.kind === 'permission' && request.note) void notify('warning', request.note);
    return true;
  }

  /** The request that a title bar's button is for. Only a diff of one file passes its address. */
  requestIdAt(address: unknown): string | undefined {
    return requestIdOf(address) ?? this.#requestIdIn(vscode.window.tabGroups.activeTabGroup.activeTab);
  }

  #requestIdIn(tab: vscode.Tab | undefined): string | undefined {
    if (tab?.input instanceof vscode.TabInputTextDiff) return requestIdOf(tab.input.modified);
    return this.#byTitle.entries().find(([title]) => tab?.label.startsWith(title))?.[1];
  }

  #markActive(): void {
    void vscode.commands.executeCommand(
      'setContext',
      'patchbay.isOnProposal',
      Boolean(this.requestIdAt(undefined)),
    );
  }

  #closeSettled(): void {
    void this.#close((requestId) => !this.store.request(requestId));
  }

  async #close(isOver: (requestId: string) => boolean): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const over = tabs.filter((tab) => {
      const requestId = this.#requestIdIn(tab);
      return requestId !== undefined && isOver(requestId);
    });
    if (over.length > 0) await vscode.window.tabGroups.close(over, true);
  }
}

function describe({ path, movedTo, before, after }: ProposedFile): string {
  if (movedTo) return t`Move ${basename(path)} to ${basename(movedTo)}`;
  const name = basename(path);
  return before === null ? t`Create ${name}` : after === null ? t`Delete ${name}` : t`Edit ${name}`;
}

const requestIdOf = (address: unknown) =>
  address instanceof vscode.Uri && address.scheme === SCHEMES.proposal ? address.fragment : undefined;
