import type { Disposable } from './emitter.ts';

/** Base of whatever holds listeners, timers or editor objects. Releases them in reverse order. */
export class DisposableStore implements Disposable {
  readonly #owned: Disposable[] = [];
  #isDisposed = false;

  /** A resource that arrives after disposal is released at once. */
  own<T extends Disposable>(resource: T): T {
    if (this.#isDisposed) resource.dispose();
    else this.#owned.push(resource);
    return resource;
  }

  dispose(): void {
    this.#isDisposed = true;
    for (const resource of this.#owned.splice(0).reverse()) resource.dispose();
  }
}
