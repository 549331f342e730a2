import { del, get, set } from "idb-keyval";
import { useEffect, useLayoutEffect, useReducer, useState } from "preact/hooks";
import { parseJson } from "../../model/text.ts";

/** A value that components follow. */
export class Cell<Value> {
  readonly #listeners = new Set<() => void>();

  constructor(public value: Value) {}

  set(value: Value): void {
    if (value === this.value) return;
    this.value = value;
    for (const listener of [...this.#listeners]) listener();
  }

  follow(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useCell<Value>(cell: Cell<Value>): Value {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => cell.follow(redraw), [cell]);
  return cell.value;
}

const storedCells = new Map<string, Cell<unknown>>();

/**
 * A value that outlasts the page, or null for none. Unlike a cookie, this storage belongs to one port, so a dev server on
 * the same host is never sent it.
 */
export function stored<Value>(key: string): Cell<Value | null> {
  const known = storedCells.get(key);
  if (known) return known as Cell<Value | null>;
  const cell = new Cell(parseJson<Value>(localStorage.getItem(key) ?? ""));
  cell.follow(() => {
    try {
      if (cell.value === null) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(cell.value));
    } catch {
      // The storage is full. The value still lasts as long as the page.
    }
  });
  storedCells.set(key, cell as Cell<unknown>);
  return cell;
}

addEventListener("storage", ({ key, newValue }) => storedCells.get(key ?? "")?.set(parseJson(newValue ?? "")));

export function useStored<Value>(key: string): [Value | null, (value: Value | null) => void] {
  const cell = stored<Value>(key);
  return [useCell(cell), (value) => cell.set(value)];
}

/** As `stored`, for what is too large for that storage. The value comes a moment after the page has loaded. */
export function storedLarge<Value>(key: string): Cell<Value | null> {
  const known = storedCells.get(key);
  if (known) return known as Cell<Value | null>;
  const cell = new Cell<Value | null>(null);
  get<Value>(key).then((value) => cell.set(cell.value ?? value ?? null), console.error);
  cell.follow(() => (cell.value === null ? del(key) : set(key, cell.value)).catch(console.error));
  storedCells.set(key, cell as Cell<unknown>);
  return cell;
}

export interface Loaded<Value> {
  value?: Value;
  error?: unknown;
}

/** Loads again when `keys` change, and keeps the last value until the next has come. */
export function useLoaded<Value>(load: () => Promise<Value> | undefined, keys: unknown[]): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({});
  useEffect(() => {
    let isCurrent = true;
    load()?.then(
      (value) => isCurrent && setLoaded({ value }),
      (error) => isCurrent && setLoaded(({ value }) => ({ value, error })),
    );
    return () => {
      isCurrent = false;
    };
  }, keys);
  return loaded;
}
