import type { Disposable } from './emitter.ts';

/** Base of whatever holds listeners, timers or editor objects. Releases them in reverse order. */
export class DisposableStore implements Disposable {
  readonly #owned: Disposable[] = [];

  protected own<T extends Disposable>(resource: T): T {
    this.#owned.push(resource);
    return resource;
  }

  dispose(): void {
    for (const resource of this.#owned.splice(0).reverse()) resource.dispose();
  }
}
