import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { DisposableStore } from '../../common/disposable-store.ts';
import { t } from '../../common/l10n.ts';
import { quoted } from '../../common/text.ts';
import { throttle } from '../../common/throttle.ts';
import type { Comparison, Scope } from '../../model/changes.ts';
import type { Session } from '../../model/session.ts';
import { caveatsIn, shellRemark } from '../../model/undo-text.ts';
import { notify, openButton } from '../ui/notifications.ts';
import { editorUri } from '../workspace/folders.ts';
import { decode } from './buffers.ts';
import { openDiff, openDiffs, type Sides } from './open-diff.ts';
import { SCHEMES } from './schemes.ts';

/** All that is needed to work a side out again, so that a diff outlives a reload. */
interface Address extends Scope {
  readonly side: 'before' | 'after';
  readonly isLive: boolean;
}

/**
 * Shows a session's edits. On the right is the real file, and on the left that same file without the
 * agent's lines, so that nobody else's changes show as a difference.
 */
export class Diffs extends DisposableStore {
  readonly #stale = new Set<vscode.Uri>();

  constructor(
    private readonly engine: EngineClient,
    redraw: vscode.EventEmitter<vscode.Uri>,
  ) {
    super();
    const refresh = this.own(
      throttle(200, () => {
        for (const uri of this.#stale) redraw.fire(uri);
        this.#stale.clear();
      }),
    );
    const expire = (isAffected: (uri: vscode.Uri) => boolean) => {
      for (const { uri } of vscode.workspace.textDocuments)
        if (uri.scheme === SCHEMES.review && isAffected(uri)) this.#stale.add(uri);
      refresh.schedule();
    };
    this.own(engine.store.onSummary((id) => expire((uri) => addressOf(uri).sessionId === id)));
    this.own(
      vscode.workspace.onDidChangeTextDocument(
        ({ document }) => document.uri.scheme === 'file' && expire(({ path }) => path === document.uri.path),
      ),
    );
  }

  async show(session: Session, { turnId, path }: Partial<Scope>): Promise<void> {
    const scope = { sessionId: session.id, turnId, path };
    const { comparisons, commandCount } = await this.engine.call('changes.list', scope);
    const files = comparisons.map((comparison) => sidesOf(scope, comparison));
    const title = t`Changes by ${quoted(session.title)}`;
    if (path && files[0]) await openDiff(`${basename(path)}: ${title}`, files[0]);
    else if (files[0]) await openDiffs(title, files);

    const summary = this.engine.store.summaries.get(session.id);
    const listed = (turnId ? summary?.turns[turnId] : summary?.files) ?? [];
    const unseen = listed.filter((file) => file.state === 'unknown' && file.path === (path ?? file.path));
    if (unseen.length > 0)
      void notify('warning', t`Not shown: ${caveatsIn(session, unseen)}`, openButton(session.id));
    else if (files.length === 0)
      void notify(
        'info',
        t`${quoted(session.title)} has no edits to show. ${shellRemark(commandCount)}`,
        openButton(session.id),
      );
  }

  async textOf(uri: vscode.Uri): Promise<string> {
    return decode((await this.engine.call('changes.side', addressOf(uri))) ?? null, uri);
  }
}

const addressOf = (uri: vscode.Uri): Address => JSON.parse(uri.query);

function sidesOf(scope: Scope, { path, missing, isLive }: Comparison): Sides {
  const file = editorUri(path);
  const side = (side: Address['side']) =>
    file.with({
      scheme: SCHEMES.review,
      query: JSON.stringify({ ...scope, path, side, isLive } satisfies Address),
    });
  return { file, missing, left: side('before'), right: isLive && missing !== 'after' ? file : side('after') };
}
