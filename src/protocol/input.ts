import * as z from "zod/mini";
import { cwd, id, method, natural } from "./method.ts";

export const inputMethods = {
  /** What was typed before in this repository, oldest first. */
  "input.history": method("user", { cwd }).returns<string[]>(),
  "input.remember": method("user", { cwd, text: z.string() }).returns(),
  /** The unsent text of a session's input, or with no `id`, of the repository's list. */
  "input.draft": method("user", { cwd, id: z.optional(id) }).returns<string>(),
  "input.saveDraft": method("user", { cwd, id: z.optional(id), text: z.string() }).returns(),
  /** Paths for `@file` completion, best first, from the session's worktree or else the checkout. */
  "input.files": method("read", { cwd, id: z.optional(id), query: z.string(), limit: natural }).returns<string[]>(),
};
