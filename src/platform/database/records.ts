import type { Database } from "bun:sqlite";
import type * as z from "zod/mini";

/**
 * Small JSON values of one kind, such as checkpoints or rules. The owner is a session's id, a repository's path,
 * or "" for the user. Writes are stored when they return, and lists come in the order of first writing.
 */
export class Records<Value> {
  /** One step often reads a record many times over. Nobody changes a value that they were given. */
  #latest: { json: string; value: Value } | undefined;

  constructor(
    private readonly database: Database,
    private readonly kind: string,
    private readonly schema: z.ZodMiniType<Value>,
  ) {}

  get(owner: string, key = ""): Value | undefined {
    const row = this.database
      .query<{ value: string }, string[]>("SELECT value FROM records WHERE kind = ? AND owner = ? AND key = ?")
      .get(this.kind, owner, key);
    if (!row) return undefined;
    if (row.value !== this.#latest?.json) this.#latest = { json: row.value, value: this.#parse(row.value) };
    return this.#latest.value;
  }

  list(owner: string): Value[] {
    return this.database
      .query<{ value: string }, string[]>("SELECT value FROM records WHERE kind = ? AND owner = ? ORDER BY rowid")
      .all(this.kind, owner)
      .map((row) => this.#parse(row.value));
  }

  all(): { owner: string; key: string; value: Value }[] {
    return this.database
      .query<{ owner: string; key: string; value: string }, string[]>(
        "SELECT owner, key, value FROM records WHERE kind = ? ORDER BY rowid",
      )
      .all(this.kind)
      .map((row) => ({ ...row, value: this.#parse(row.value) }));
  }

  put(owner: string, key: string, value: Value): void {
    this.database
      .query("INSERT INTO records VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value")
      .run(this.kind, owner, key, JSON.stringify(value));
  }

  /** With no key, deletes all of that owner's. */
  delete(owner: string, key?: string): void {
    this.database
      .query("DELETE FROM records WHERE kind = ?1 AND owner = ?2 AND (?3 IS NULL OR key = ?3)")
      .run(this.kind, owner, key ?? null);
  }

  #parse(json: string): Value {
    return this.schema.parse(JSON.parse(json));
  }
}
