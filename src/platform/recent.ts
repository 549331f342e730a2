/** Keeps the last few results of slow work. Callers of one key share one run, and a failure is not kept. */
export class Recent<Value> {
  readonly #values = new Map<string, Promise<Value>>();

  constructor(private readonly capacity: number) {}

  has(key: string): boolean {
    return this.#values.has(key);
  }

  get(key: string, make: () => Promise<Value>): Promise<Value> {
    const value = this.#values.get(key) ?? make();
    this.#values.delete(key);
    this.#values.set(key, value);
    value.catch(() => this.#values.delete(key));
    const [oldest = key] = this.#values.keys();
    if (this.#values.size > this.capacity) this.#values.delete(oldest);
    return value;
  }
}
