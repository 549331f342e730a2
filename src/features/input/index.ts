import type { Database } from "bun:sqlite";
import * as z from "zod/mini";
import { Records } from "../../platform/database/records.ts";
import type { Location } from "../../platform/git/location.ts";
import { git, splitNul } from "../../platform/git/runner.ts";
import { inputMethods } from "../../protocol/input.ts";
import { type Caller, type Handlers, serve } from "../sessions/index.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { bestPaths } from "./paths.ts";

const HISTORY_ITEMS = 500;
/** A longer text is a paste, which is in its session's log and which nobody pages back to. */
const HISTORY_ITEM_LENGTH = 20_000;
/** One listing serves all the keystrokes of a word. */
const LISTING_MS = 5000;

const keyOf = (text: string): string => Bun.hash(text).toString(36);

/** What helps a person type: earlier texts, drafts, and the names of files. */
export function createInput({ database, workspaces }: { database: Database; workspaces: Workspaces }): {
  handlers: Handlers[];
} {
  const history = new Records(database, "history", z.string());
  const drafts = new Records(database, "draft", z.string());
  const listings = new Map<string, Promise<string[]>>();

  /** A client asks once for each folder. Two gits could end in either order, and store an older text as the latest. */
  const repositories = new WeakMap<Caller, Map<string | undefined, Promise<Location | null>>>();
  async function ownerOf({ id, cwd }: { id?: string; cwd?: string }, caller: Caller): Promise<string> {
    if (id) return caller.session(id).id;
    const known = repositories.getOrInsertComputed(caller, () => new Map());
    let location: Location | null = null;
    try {
      location = await known.getOrInsertComputed(cwd, () => caller.tryLocate(cwd));
      return location?.repo ?? "";
    } finally {
      // The folder may yet become a repository.
      if (!location) known.delete(cwd);
    }
  }

  const handlers = serve(inputMethods, {
    "input.history": async (where, caller) => history.list(await ownerOf(where, caller)),
    "input.remember": async ({ text, cwd }, caller) => {
      if (!text.trim() || text.length > HISTORY_ITEM_LENGTH) return;
      const owner = await ownerOf({ cwd }, caller);
      history.delete(owner, keyOf(text));
      history.put(owner, keyOf(text), text);
      for (const old of history.list(owner).slice(0, -HISTORY_ITEMS)) history.delete(owner, keyOf(old));
    },
    "input.draft": async (where, caller) => drafts.get(await ownerOf(where, caller)) ?? "",
    "input.saveDraft": async ({ text, ...where }, caller) => {
      const owner = await ownerOf(where, caller);
      if (text) drafts.put(owner, "", text);
      else drafts.delete(owner);
    },
    "input.files": async ({ id, cwd, query, limit }, caller) => {
      const { env } = caller;
      const session = id ? caller.session(id) : undefined;
      const { checkout, subdirectory } = session ?? (await caller.locate(cwd));
      const place = session?.worktree ? workspaces.worktree({ id: session.id, env }) : { cwd: checkout, env };
      const listing = listings.getOrInsertComputed(place.cwd, () => {
        setTimeout(() => listings.delete(place.cwd), LISTING_MS);
        return git(place, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).then(splitNul);
      });
      return bestPaths(await listing, subdirectory, query, limit);
    },
  });
  return { handlers: [handlers] };
}
