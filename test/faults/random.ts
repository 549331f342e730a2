/** The same numbers for the same seed. */
export class Random {
  #drawn = 0;

  constructor(private readonly seed: number | string) {}

  /** From 0 up to, but not including, 1. */
  fraction(): number {
    return Number(Bun.hash(`${this.seed} ${this.#drawn++}`) >> 11n) / 2 ** 53;
  }

  below(limit: number): number {
    return Math.floor(this.fraction() * limit);
  }

  chance(share: number): boolean {
    return this.fraction() < share;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }
}
