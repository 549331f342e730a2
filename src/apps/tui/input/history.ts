import type { Host } from "../fleet/host.ts";
import type { Field } from "./field.ts";

/** A longer text stays in this run's history only. */
const STORED_LENGTH = 100_000;

const histories = new WeakMap<Host, string[]>();

function readHistory(host: Host): string[] {
  const entries: string[] = [];
  host.link.call("input.history", {}).then(
    (stored) => entries.unshift(...stored.filter((text) => !entries.includes(text))),
    // Without the stored ones, this run's entries still serve.
    () => {},
  );
  return entries;
}

/** Walks through what was sent before. The draft is set aside meanwhile, and always comes back. */
export class History {
  readonly #entries: string[];
  /** How many steps back; 0 is the draft. */
  #steps = 0;
  #draft: string | undefined;

  constructor(
    private readonly host: Host,
    private readonly field: Field,
  ) {
    this.#entries = histories.getOrInsertComputed(host, readHistory);
  }

  /** The text that was set aside, while an entry or a command shows in its place. */
  get draft(): string | undefined {
    return this.#draft;
  }

  /** Empties the field until the next `commit`. */
  setAside(): void {
    this.#draft ||= this.field.text;
    this.#steps = 0;
    this.field.text = "";
  }

  /** Returns whether there was anywhere to go. */
  step(by: 1 | -1): boolean {
    const steps = this.#steps + by;
    if (steps < 0 || steps > this.#entries.length) return false;
    const draft = this.#draft ?? this.field.text;
    this.#steps = steps;
    this.#draft = steps === 0 ? undefined : draft;
    this.field.text = steps === 0 ? draft : (this.#entries.at(-steps) ?? "");
    return true;
  }

  /** Takes `text` out of the field and into the history. */
  commit(text: string): void {
    const { draft } = this;
    this.#steps = 0;
    this.#draft = undefined;
    this.field.clear();
    if (draft) this.field.text = draft;
    this.add(text);
  }

  add(text: string): void {
    const earlier = this.#entries.indexOf(text);
    if (earlier >= 0) this.#entries.splice(earlier, 1);
    this.#entries.push(text);
    if (text.length > STORED_LENGTH || !this.host.live.reachable) return;
    this.host.link.call("input.remember", { text }).catch(() => {});
  }
}
