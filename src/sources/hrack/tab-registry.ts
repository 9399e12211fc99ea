import type { TabInfo } from './protocol.ts';
import { idOf, Tab, type TabContext } from './tab.ts';

interface Entry {
  readonly sessionId: string;
  /** Resolves once its saved turns are read. */
  readonly loading: Promise<Tab>;
  tab?: Tab;
}

/** Keeps one Tab for each tab in HRack's list. */
export class TabRegistry {
  readonly #context: TabContext;
  readonly #entries = new Map<string, Entry>();
  /** The rows of tabs that were at work when HRack went. */
  readonly #stranded = new Set<string>();
  #applied: Promise<unknown> = Promise.resolve();
  #hasTidied = false;

  constructor(context: TabContext) {
    this.#context = context;
  }

  get size(): number {
    return this.#entries.size;
  }

  get tabs(): Tab[] {
    return [...this.#entries.values()].flatMap(({ tab }) => tab ?? []);
  }

  get isBusy(): boolean {
    return this.tabs.some((tab) => tab.isBusy);
  }

  /** Resolves once the newest list shows in the store. */
  get applied(): Promise<unknown> {
    return this.#applied;
  }

  /** By the id that its session has in the store. */
  get(id: string): Tab | undefined {
    return this.#entries.get(id)?.tab;
  }

  listed(infos: readonly TabInfo[], askedAt: number): void {
    const { history } = this.#context;
    for (const id of this.#stranded) this.dismiss(id);
    const open = infos.filter(({ status }) => status !== 'exited');
    const sessionIds = open.map(({ sessionId }) => sessionId);
    for (const entry of this.#entries.values()) {
      if (sessionIds.includes(entry.sessionId)) continue;
      this.#drop(entry);
      history.forget(entry.sessionId);
    }
    if (!this.#hasTidied) history.keepOnly(sessionIds);
    this.#hasTidied = true;
    this.#applied = Promise.all(
      open.map(async (info) => (await this.#entryFor(info).loading).listed(info, askedAt)),
    );
  }

  outOfReach(): void {
    for (const [id, entry] of this.#entries) {
      if (entry.tab?.strand()) {
        this.#entries.delete(id);
        this.#stranded.add(id);
      } else this.#drop(entry);
    }
  }

  /** Removes the row of a tab that went with HRack. */
  dismiss(id: string): void {
    if (this.#stranded.delete(id)) this.#context.store.removeSession(id);
  }

  /** The tabs may still exist, so their turns stay saved. */
  clear(): void {
    for (const id of this.#stranded) this.dismiss(id);
    for (const entry of this.#entries.values()) this.#drop(entry);
  }

  #entryFor(info: TabInfo): Entry {
    const id = idOf(info.sessionId);
    const held = this.#entries.get(id);
    if (held) return held;
    const loading = this.#context.history.load(info.sessionId).then((turns) => {
      entry.tab = new Tab(this.#context, info, turns);
      if (this.#entries.get(id) !== entry) entry.tab.close();
      return entry.tab;
    });
    const entry: Entry = { sessionId: info.sessionId, loading };
    this.#entries.set(id, entry);
    return entry;
  }

  #drop({ sessionId, tab }: Entry): void {
    this.#entries.delete(idOf(sessionId));
    tab?.close();
  }
}
