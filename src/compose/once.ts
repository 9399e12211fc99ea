/** Runs an action once, however often it is asked for while it runs or within a double click of its start. */
export class Once {
  readonly #running = new Set<string>();
  readonly #startedAt = new Map<string, number>();

  constructor(private readonly doubleClickMs: number) {}

  /** `what` names the action and all that it acts on. A repeat resolves at once, and reports no failure twice. */
  async run(what: readonly unknown[], action: () => unknown): Promise<void> {
    const key = JSON.stringify(what);
    const now = performance.now();
    for (const [each, at] of this.#startedAt)
      if (now - at >= this.doubleClickMs) this.#startedAt.delete(each);
    if (this.#running.has(key) || this.#startedAt.has(key)) return;
    this.#running.add(key);
    this.#startedAt.set(key, now);
    try {
      await action();
    } finally {
      this.#running.delete(key);
    }
  }
}
