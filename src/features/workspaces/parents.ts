import * as z from "zod/mini";
import { hasLanded } from "../../model/rest.ts";
import { Records } from "../../platform/database/records.ts";
import type { Core, Setter } from "../sessions/index.ts";

const texts = z.array(z.string());

const Stack = z.object({
  /** The sessions that it is built on. Only a plan gives a session more than one. */
  parents: texts,
  /** Former parents that it has followed onto the base. An undo of their merge makes them parents again. */
  landed: texts,
  /** The commits that it has been given of any parent. Its own change starts at the newest one that it holds. */
  commits: texts,
  /** The commits of its parents that it last followed, or tried to. */
  followed: texts,
});
type Stack = z.infer<typeof Stack>;

const COMMITS_KEPT = 100;

/** Which session is stacked on which. landing/stacks.ts keeps a child on its parent's work. */
export class Parents {
  readonly #records: Records<Stack>;
  /** Every change of a session looks at each stacked one, which a plan has by the dozen. */
  readonly #read = new Map<string, Stack>();
  readonly #set: Setter<"stack">;

  constructor(private readonly uses: Core<"database" | "sessions">) {
    this.#records = new Records(uses.database, "stack", Stack);
    this.#set = uses.sessions.claim("stack");
    uses.sessions.events.on("pruned", (id) => this.#read.delete(id));
  }

  get(id: string): Stack {
    const read = (): Stack => this.#records.get(id) ?? { parents: [], landed: [], commits: [], followed: [] };
    return this.#read.getOrInsertComputed(id, read);
  }

  /** Those whose work is not in the base. */
  of(id: string): string[] {
    return this.get(id).parents.filter((parent) => {
      const session = this.uses.sessions.find(parent);
      return !session || !hasLanded(session);
    });
  }

  /** The sessions with their unlanded ancestors, each after all that it is built on. */
  withAncestors(ids: string[]): string[] {
    const ordered = new Set<string>();
    const add = (id: string): void => {
      if (ordered.has(id)) return;
      for (const parent of this.of(id)) add(parent);
      ordered.add(id);
    };
    for (const id of ids) add(id);
    return [...ordered];
  }

  update(id: string, change: Partial<Stack>): void {
    const stack = { ...this.get(id), ...change };
    this.#records.put(id, "", stack);
    this.#read.delete(id);
    if (this.uses.sessions.find(id)) this.#set(id, { stackedOn: stack.parents[0] ?? null });
  }

  /** Its merge was undone, so those that had followed it onto the base are stacked on it again. */
  noteUndo(parent: string): void {
    for (const { owner, value } of this.#records.all()) {
      const landed = value.landed.filter((id) => id !== parent);
      if (landed.length < value.landed.length) this.update(owner, { landed, parents: [...value.parents, parent] });
    }
  }

  noteCommits(id: string, commits: string[]): void {
    const earlier = this.get(id).commits.filter((commit) => !commits.includes(commit));
    this.update(id, { commits: [...earlier, ...commits].slice(-COMMITS_KEPT) });
  }
}
