import * as z from "zod/mini";
import type { Row } from "../session/row.ts";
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

export interface DiffLine {
  kind: "hunk" | "context" | "added" | "removed" | "no_newline";
  /** Without its sign or line feed; a carriage return stays. */
  text: string;
  oldLine: number | null;
  newLine: number | null;
}

export interface FilePatch {
  /** How many lines the file's whole patch has. */
  total: number;
  /** The index of each `hunk` line in it. */
  hunks: number[];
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
}

/** Everything since the base, or the last turn. */
const range = z.optional(z.enum(["all", "turn"]));
const between = { id, from: z.string(), to: z.string() };
const file = { ...between, path: z.string(), oldPath: z.optional(z.nullable(z.string())) };

export const reviewMethods = {
  /** Takes the worktree as it is now, uncommitted and untracked files too. */
  "review.changes": method("read", { id, range }).returns<Changes>(),
  "review.file": method("read", { ...file, offset: natural, limit: natural }).returns<FilePatch>(),
  /** The whole range as one unified diff. */
  "review.patch": method("read", { id, range }).returns<{ base64: string }>(),
  /** The nearest line that holds `text`, after the given line of the given file's patch or, `backward`, before it. */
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
    side: z.enum(["old", "new"]),
    startLine: natural,
    endLine: natural,
    text: z.string(),
  }).returns<ReviewComment[]>(),
  "review.deleteComment": method("user", { id, comment: z.string() }).returns<ReviewComment[]>(),
  "review.send": method("user", { id }).returns<{ sent: number; row: Row }>(),
  /** Reverts a file, or its `hunk`-th hunk. Refuses if the file is no longer as in `to`. */
  "review.revert": method("user", { ...file, hunk: z.optional(natural) }).returns<Row>(),
};
