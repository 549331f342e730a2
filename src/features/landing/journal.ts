import type { Database } from "bun:sqlite";
import * as z from "zod/mini";
import { MERGE_STRATEGIES } from "../../model/settings.ts";
import { Records } from "../../platform/database/records.ts";

const names = z.array(z.string());

/** One session's part in a move of the base. It is also the data of that merge's undo step. */
export const Move = z.object({
  base: z.string(),
  from: z.string(),
  to: z.string(),
  strategy: z.enum(MERGE_STRATEGIES),
  /** Carried files that the agent committed, and that a squash kept out of the base's history. */
  leftOut: z.object({ files: names, more: z.number() }),
  /** Nested repositories, and submodules with edits, whose files no commit holds. */
  uncommitted: z.optional(names),
  /** Ignored files that the session made or changed, and its copies of secrets. */
  ignored: z.optional(z.object({ files: names, more: z.number() })),
  /** The session's own changes, as a commit and a tree. */
  work: z.object({ from: z.string(), to: z.string() }),
  /**
   * The base made one move for several sessions, between these commits. This session's part is at `index`. `first` is
   * the session of part 0, whose saved folder has the files that the move replaced.
   */
  batch: z.optional(z.object({ from: z.string(), to: z.string(), index: z.number(), first: z.string() })),
});
export type Move = z.infer<typeof Move>;

/** A move is written here before it is made, and stays until the session is archived. */
export type Journal = Records<{ move?: Move; startedAt?: number }>;

export const openJournal = (database: Database): Journal =>
  new Records(database, "landing", z.object({ move: z.optional(Move), startedAt: z.optional(z.number()) }));
