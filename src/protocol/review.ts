import * as z from "zod/mini";
import type { ChangeRun, DiffLine } from "../model/review.ts";
import type { Row } from "../model/row.ts";
import { flag, id, method, natural, optionalText } from "./method.ts";

export interface ChangedFile {
  path: string;
  /** Set for a rename. */
  oldPath: string | null;
  change: "added" | "deleted" | "modified" | "renamed" | "type";
  kind: "text" | "binary" | "submodule" | "symlink";
  oldMode: string;
  newMode: string;
  oldBlob: string;
  newBlob: string;
  added: number;
  removed: number;
  /** A lock file or generated code, which starts folded. */
  generated: boolean;
  seen: boolean;
}

/** `from` and `to` are git trees or commits, so what was listed stays readable while the agent works on. */
export interface Changes {
  from: string;
  to: string;
  files: ChangedFile[];
}

export type { ChangeRun, DiffLine };

export interface FilePatch {
  /** How many lines the file's whole patch has. */
  total: number;
  /** The index of each `hunk` line in it. Sent only with the page at offset 0. */
  hunks: number[];
  /** Those that overlap `lines`, whole. */
  runs: ChangeRun[];
  lines: DiffLine[];
}

export interface ReviewComment {
  id: string;
  path: string;
  side: "old" | "new";
  startLine: number;
  endLine: number;
  /** Those lines as they were when the comment was written. */
  code: string;
  text: string;
  /** The agent whose finding this is. Null for the user's own comment. */
  author: string | null;
  /** The reviewer would not let the work land with it. */
  blocking: boolean;
  /** False for a finding until the user accepts or edits it. */
  accepted: boolean;
}

export interface ReviewResult {
  agent: string;
  /** The reviewer's own words on the change as a whole. */
  summary: string;
  findings: ReviewComment[];
  row: Row;
}

/** Everything since the base, or the last turn. */
const range = z.optional(z.enum(["all", "turn"]));
const objectId = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));
const side = z.enum(["old", "new"]);
/** Lines around a change, 3 by default. Hunk numbers and indexes are those of the patch at that context. */
const context = z.optional(z.int().check(z.minimum(1), z.maximum(1_000_000)));
const between = { id, from: objectId, to: objectId, context };
const file = { ...between, path: z.string(), oldPath: z.optional(z.nullable(z.string())) };

export const reviewMethods = {
  /**
   * Takes the worktree as it is now, uncommitted and untracked files too. With `limit`, only the first files. With
   * `saved`, it takes the latest checkpoint instead, which costs nothing however large the worktree is.
   */
  "review.changes": method("read", {
    id,
    range,
    limit: z.optional(natural),
    saved: z.optional(z.boolean()),
  }).returns<Changes>(),
  "review.file": method("read", {
    ...file,
    offset: natural,
    limit: natural.check(z.maximum(10_000)),
  }).returns<FilePatch>(),
  /** The first line of the patch whose number on that side is `line` or more, else its last line. */
  "review.locate": method("read", { ...file, side, line: natural }).returns<{ index: number }>(),
  /** The whole range as one unified diff, but for the `omitted` files, which are too large or did not fit. */
  "review.patch": method("read", { id, range }).returns<{ base64: string; omitted: string[] }>(),
  /**
   * The nearest line that holds `text` in any case, after the given line of the given file's patch or, `backward`,
   * before it. It wraps around.
   */
  "review.search": method("read", {
    ...between,
    text: z.string(),
    path: z.string(),
    index: z.int(),
    backward: flag,
  }).returns<{ path: string; index: number } | null>(),
  /** The mark holds while the file's new content is `blob`. */
  "review.markSeen": method("user", { id, path: z.string(), blob: z.string(), seen: z.boolean() }).returns(),
  "review.comments": method("read", { id }).returns<ReviewComment[]>(),
  /** With `comment`, rewrites that one. */
  "review.comment": method("user", {
    ...file,
    comment: optionalText,
    side,
    startLine: natural,
    endLine: natural,
    text: z.string(),
  }).returns<ReviewComment[]>(),
  /** Accepts a finding, or with no `comment` all of them. With `text`, it also rewrites that one. */
  "review.accept": method("user", { id, comment: optionalText, text: optionalText }).returns<ReviewComment[]>(),
  /** A finding that is dropped no longer blocks. */
  "review.deleteComment": method("user", { id, comment: z.string() }).returns<ReviewComment[]>(),
  /** Sends the user's comments and the accepted findings. If there are neither, it sends all findings. */
  "review.send": method("user", { id }).returns<{ sent: number; row: Row }>(),
  /** Reverts a file, or its `hunk`-th hunk. Refuses if the file is no longer as in `to`. */
  "review.revert": method("user", { ...file, hunk: z.optional(natural) }).returns<Row>(),
};
