/** Typed listeners by name. `node:events` would add a tenth to the time of a short command. */
export class Listeners<Events> {
  readonly #byName = new Map<keyof Events, Set<(params: never) => void>>();

  /** Returns a function that stops listening. */
  on<Name extends keyof Events>(name: Name, listener: (params: Events[Name]) => void): () => void {
    const listeners = this.#byName.get(name) ?? new Set();
    this.#byName.set(name, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  emit<Name extends keyof Events>(name: Name, params: Events[Name]): void {
    for (const listener of [...(this.#byName.get(name) ?? [])]) listener(params as never);
  }
}
