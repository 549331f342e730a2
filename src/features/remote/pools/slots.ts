interface Waiter {
  pool: string;
  key: string;
  /** The lowest goes first. */
  rank(): number;
  admit(): void;
}

/** Keeps each pool to its `maxPods`. */
export class Slots {
  /** The pool of each claim that has a slot. */
  readonly #held = new Map<string, string>();
  readonly #waiting = new Set<Waiter>();

  constructor(private readonly capacityOf: (pool: string) => number) {}

  hasRoom(pool: string): boolean {
    return [...this.#held.values()].filter((other) => other === pool).length < this.capacityOf(pool);
  }

  /** Counts a pod that exists, whether there is room or not. */
  hold(pool: string, key: string): void {
    this.#held.set(key, pool);
  }

  async take(
    pool: string,
    key: string,
    options: { rank(): number; signal: AbortSignal; onFull(): void },
  ): Promise<void> {
    const { rank, signal, onFull } = options;
    signal.throwIfAborted();
    if (this.#held.has(key)) return;
    if (this.hasRoom(pool)) return this.hold(pool, key);
    const { promise, resolve: admit, reject } = Promise.withResolvers<void>();
    const waiter = { pool, key, rank, admit };
    const onAbort = (): void => {
      this.#waiting.delete(waiter);
      reject(signal.reason);
    };
    this.#waiting.add(waiter);
    signal.addEventListener("abort", onAbort);
    onFull();
    await promise.finally(() => signal.removeEventListener("abort", onAbort));
  }

  free(key: string): void {
    this.#held.delete(key);
    this.admit();
  }

  /** Lets in as many as there is room for. */
  admit(): void {
    for (const waiter of [...this.#waiting].sort((a, b) => a.rank() - b.rank())) {
      if (!this.hasRoom(waiter.pool)) continue;
      this.#waiting.delete(waiter);
      this.hold(waiter.pool, waiter.key);
      waiter.admit();
    }
  }
}
