import * as z from "zod/mini";
import type { Notice } from "../model/notice.ts";
import type { Row } from "../model/row.ts";
import { UNTILS } from "../model/settings.ts";
import { cwd, flag, id, method, natural, optionalText } from "./method.ts";
import type { ReviewResult } from "./review.ts";

export interface Digest {
  since: number;
  /** The sessions that came to rest since then, the earliest first. `answered` ones ended well with nothing to land. */
  landed: Row[];
  ready: Row[];
  stopped: Row[];
  answered: Row[];
  working: Row[];
  /** Each time since then that work was sent back, or a turn was tried again. */
  repairs: { id: string; title: string; at: number; cause: Notice }[];
  /** All that the sessions above have cost, their reviews included. Null if none of their agents reports a cost. */
  costUsd: number | null;
}

export const pipelineMethods = {
  /** A session at rest goes on at once. `reviewer` is in the form of the setting. */
  "pipeline.until": method("user", { id, until: z.enum(UNTILS), reviewer: optionalText }).returns<Row>(),
  /** Answers when the reviewer has reported. `agent` is in the form of the `reviewer` setting. */
  "pipeline.review": method("user", { id, agent: optionalText }).returns<ReviewResult>(),
  /**
   * `since` is a time, by default a day ago, or `away` for when the last app was closed, which gives an empty
   * digest if that was only just now.
   * With `all`, or outside a repository, it covers every repository.
   */
  digest: method("overview", {
    cwd,
    all: flag,
    since: z.optional(z.union([natural, z.literal("away")])),
  }).returns<Digest>(),
};
