export interface Disposable {
  dispose(): void;
}

export type Subscribe<T = unknown> = (listener: (value: T) => void) => Disposable;

export class Emitter<T = void> {
  readonly #listeners = new Set<(value: T) => void>();

  readonly on: Subscribe<T> = (listener) => {
    this.#listeners.add(listener);
    return { dispose: () => void this.#listeners.delete(listener) };
  };

  emit(value: T): void {
    for (const listener of [...this.#listeners]) {
      try {
        listener(value);
      } catch (error) {
        // A listener's fault must not keep the event from the others. The process logs the rejection.
        void Promise.reject(error);
      }
    }
  }
}
