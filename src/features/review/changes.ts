import * as z from "zod/mini";
import { hasCode } from "../../i18n/errors.ts";
import { Records } from "../../platform/database/records.ts";
import type { Changes as ChangeList } from "../../protocol/review.ts";
import type { Core, Scope } from "../sessions/index.ts";
import type { Checkpoints, Workspaces } from "../workspaces/index.ts";
import type { Diffs, Span } from "./diffs.ts";
import type { Patches } from "./patches.ts";

export type Range = "all" | "turn";
type Ends = Pick<Span, "from" | "to">;

/** What a session changed, in all or in its last turn. */
export class Changes {
  /** By path, the blob that was seen. */
  readonly #seen: Records<Record<string, string>>;
  readonly #landed: Records<Ends>;

  constructor(
    private readonly uses: Core<"database" | "sessions"> & {
      workspaces: Workspaces;
      checkpoints: Checkpoints;
      diffs: Diffs;
      patches: Patches;
    },
  ) {
    this.#seen = new Records(uses.database, "review-seen", z.record(z.string(), z.string()));
    this.#landed = new Records(uses.database, "landed", z.object({ from: z.string(), to: z.string() }));
  }

  async of(
    scope: Scope,
    range: Range = "all",
    { limit, saved }: { limit?: number; saved?: boolean } = {},
  ): Promise<ChangeList> {
    const span = await this.span(scope, range, saved);
    if (!span) return { from: "", to: "", files: [] };
    const seen = this.#seen.get(scope.id) ?? {};
    const { diffs } = this.uses;
    const files = await (limit === undefined ? diffs.files(span) : diffs.first(span, limit));
    return {
      from: span.from,
      to: span.to,
      files: files.map((file) => ({ ...file, seen: seen[file.path] === file.newBlob })),
    };
  }

  /** Null for a session that has not started. */
  async span(scope: Scope, range: Range = "all", saved = false): Promise<Span | null> {
    const { sessions, workspaces, checkpoints } = this.uses;
    const { id } = scope;
    const turn = range === "turn" ? this.#latestTurn(id) : {};
    if (!saved && workspaces.has(id)) {
      const { commit, tree } = await checkpoints.snapshot(scope);
      return { ...scope, from: turn.from ?? (await checkpoints.diffBase(scope, commit)), to: turn.to ?? tree };
    }
    const landed = sessions.get(id).status === "merged" && this.#landed.get(id);
    if (landed) return { ...scope, ...landed, ...turn };
    const checkpoint = checkpoints.latest(id);
    return checkpoint ? { ...scope, from: turn.from ?? checkpoint.base, to: turn.to ?? checkpoint.tree } : null;
  }

  /** The base of a merged session holds its work, so its diff must start where it did before the merge. */
  noteLanded(id: string, ends: Ends): void {
    this.#landed.put(id, "", ends);
  }

  markSeen(id: string, path: string, blob: string | null): void {
    const { [path]: _, ...others } = this.#seen.get(id) ?? {};
    this.#seen.put(id, "", blob === null ? others : { ...others, [path]: blob });
  }

  /** Counting lines takes time with their number, so a large diff is counted before it is opened. */
  async prepare(scope: Scope): Promise<void> {
    const { checkpoints, diffs, patches } = this.uses;
    const checkpoint = checkpoints.latest(scope.id);
    if (!checkpoint || (checkpoint.diff.files <= 100 && checkpoint.diff.added + checkpoint.diff.removed <= 5000))
      return;
    const span = { ...scope, from: checkpoint.base, to: checkpoint.tree };
    const first = (await diffs.store(span)).find(({ generated }) => !generated);
    try {
      if (first) await patches.ofFile({ ...span, path: first.path });
    } catch (error) {
      if (!hasCode(error, "reviewTooLarge")) throw error;
    }
  }

  /** A turn that is under way has no checkpoint yet, and so no end. */
  #latestTurn(id: string): Partial<Ends> {
    const { sessions, checkpoints } = this.uses;
    const latest = checkpoints.latest(id);
    const turn = checkpoints.at(id, sessions.get(id).turns);
    if (!turn) return { from: latest?.commit };
    // What a sync has brought in since is not the turn's doing.
    return turn.base === latest?.base ? { from: turn.before } : { from: turn.before, to: turn.tree };
  }
}
