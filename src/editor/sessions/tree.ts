import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { DisposableStore } from '../../common/disposable-store.ts';
import { folderKey } from '../../common/paths.ts';
import { throttle } from '../../common/throttle.ts';
import { byUrgency, type FolderGroup, outline } from '../../model/outline.ts';
import { isActive, type Session } from '../../model/session.ts';
import { DOUBLE_CLICK_MS } from '../ui/double-click.ts';
import { windowFolders } from '../workspace/folders.ts';
import { folderRow, olderRow, type Row, sessionRow } from './tree-items.ts';

const PAGE_SIZE = 25;

export class SessionTree extends DisposableStore implements vscode.TreeDataProvider<Row> {
  readonly #changed = this.own(new vscode.EventEmitter<Row | undefined>());
  readonly onDidChangeTreeData = this.#changed.event;
  readonly view = this.own(vscode.window.createTreeView('patchbay.sessions', { treeDataProvider: this }));
  readonly #redraw = this.own(
    throttle(100, () => {
      for (const row of this.#outdatedFrom(undefined)) this.#changed.fire(row);
    }),
  );
  /** The rows that the editor was last given, under their parent or under the tree itself. */
  readonly #given = new WeakMap<Row | SessionTree, Row[]>();
  readonly #rowLimits = new Map<string, number>();

  readonly #engine: Pick<EngineClient, 'store' | 'call'>;

  constructor(engine: Pick<EngineClient, 'store' | 'call'>) {
    super();
    const { store } = engine;
    this.#engine = engine;
    for (const subscribe of [store.onSession, store.onRequests, store.onPaging, store.onSummary]) {
      this.own(subscribe(this.#redraw.schedule));
    }
    this.own(vscode.workspace.onDidChangeWorkspaceFolders(this.#redraw.schedule));
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  getChildren(parent?: Row): Row[] {
    const rows = this.#rowsBelow(parent);
    this.#given.set(parent ?? this, rows);
    return rows;
  }

  /** Keeps the rows where they are, because a button of one was just pressed. */
  holdStill(): void {
    this.#redraw.rest(DOUBLE_CLICK_MS);
  }

  async showOlder(folder: string): Promise<void> {
    this.#rowLimits.set(folderKey(folder), this.#rowLimit(folder) + PAGE_SIZE);
    this.#redraw.schedule();
    if (this.#engine.store.hasOlderSessions(folder)) await this.#engine.call('folder.loadOlder', { folder });
  }

  /** Only what differs is redrawn, since a row does not take a click meanwhile. Undefined is the whole tree. */
  #outdatedFrom(parent: Row | undefined): (Row | undefined)[] {
    const given = this.#given.get(parent ?? this);
    if (!given) return parent ? [] : [undefined];
    const rows = this.#rowsBelow(parent);
    if (rows.length !== given.length || rows.some(({ id }, index) => id !== given[index]?.id))
      return [parent];
    return given.flatMap((row, index) => {
      const looksSame = JSON.stringify(row) === JSON.stringify(rows[index]);
      Object.assign(row, rows[index]);
      return looksSame ? this.#outdatedFrom(row) : [row];
    });
  }

  #rowsBelow(parent: Row | undefined): Row[] {
    if (parent) return parent.children?.() ?? [];
    const subagents = Map.groupBy(this.#engine.store.sessions, (session) => session.parentId);
    const order = byUrgency(this.#engine.store);
    const subagentsOf = (id: string) => subagents.get(id)?.sort(order) ?? [];
    return outline(this.#engine.store, windowFolders()).map((group) =>
      folderRow(this.#engine.store, group, () => this.#rowsOf(group, subagentsOf)),
    );
  }

  #rowsOf({ folder, sessions }: FolderGroup, subagentsOf: (id: string) => Session[]): Row[] {
    const limit = this.#rowLimit(folder);
    const shown = sessions.filter((session, index) => index < limit || isActive(session.state));
    const hasOlder = shown.length < sessions.length || this.#engine.store.hasOlderSessions(folder);
    return [
      ...shown.map((session) => sessionRow(this.#engine.store, session, subagentsOf)),
      ...(hasOlder ? [olderRow(folder)] : []),
    ];
  }

  #rowLimit(folder: string): number {
    return this.#rowLimits.get(folderKey(folder)) ?? PAGE_SIZE;
  }
}
