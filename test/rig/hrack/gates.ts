/**
 * Moments at which a test can stop the stand-in: before a new tab takes input, between typing and submitting,
 * before the status follows a submit, before the model's reply ends, and while a tool runs.
 */
export type Moment = 'start-up' | 'submit' | 'status' | 'model' | 'tool';

export class Gates {
  readonly #held = new Map<string, PromiseWithResolvers<void>>();
  readonly #released = new Set<string>();

  hold(name: Moment): void {
    this.#gate(name);
  }

  /** Opens a held moment, or a script's `holdUntil`. */
  release(name: string): void {
    this.#released.add(name);
    this.#held.get(name)?.resolve();
    this.#held.delete(name);
  }

  async pass(name: Moment): Promise<void> {
    await this.#held.get(name)?.promise;
  }

  async waitFor(name: string): Promise<void> {
    if (!this.#released.has(name)) await this.#gate(name).promise;
  }

  #gate(name: string): PromiseWithResolvers<void> {
    const gate = this.#held.get(name) ?? Promise.withResolvers<void>();
    this.#held.set(name, gate);
    return gate;
  }
}
