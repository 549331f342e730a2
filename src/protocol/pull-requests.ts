import * as z from "zod/mini";
import type { Notice } from "../model/notice.ts";
import type { Row } from "../model/row.ts";
import { MERGE_STRATEGIES } from "../model/settings.ts";
import { cwd, id, method, optionalText } from "./method.ts";
import { taskOptions } from "./sessions.ts";

/** Asks, once for a repository, whether to open pull requests for finished sessions. */
export interface AutoPrQuestion {
  repo: string;
  sessionId: string;
  /** Where the pull requests would be opened, such as `owner/name`. */
  project: string;
}

export interface Recovery {
  id: string;
  ok: boolean;
  notice: Notice;
}

export const pullRequestMethods = {
  /** `unpublished` counts the commits of the local base that a push would publish. */
  "pr.preview": method("read", { id }).returns<{
    branch: string;
    base: string;
    project: string;
    unpublished: number;
  }>(),
  /** Commits what is left, pushes, and opens a draft unless the branch has a pull request. */
  "pr.open": method("user", { id }).returns<Row>(),
  /** Starts a session from an issue, or on a pull request's branch. `reference` is a number or a URL. */
  "pr.start": method("user", {
    kind: z.enum(["issue", "pr"]),
    reference: z.string(),
    prompt: optionalText,
    ...taskOptions,
  }).returns<Row>(),
  /** Asks the forge now, and does whatever the answer calls for. */
  "pr.refresh": method("user", { id }).returns<Row>(),
  "pr.fixCi": method("user", { id }).returns<Row>(),
  "pr.fixReview": method("user", { id }).returns<Row>(),
  "pr.stuck": method("overview", { cwd }).returns<Row[]>(),
  "pr.recover": method("user", { cwd }).returns<Recovery[]>(),
  /** Merges on the forge, only if its head is still `headCommit`. */
  "pr.merge": method("user", {
    id,
    headCommit: z.string(),
    strategy: z.optional(z.enum(MERGE_STRATEGIES)),
  }).returns<Row>(),
  /** The open questions. Terminal apps get `prQuestions` when they change. */
  "pr.questions": method("overview", {}).returns<AutoPrQuestion[]>(),
  "pr.answer": method("user", { repo: z.string(), answer: z.enum(["always", "never", "not_now"]) }).returns(),
};

export interface PullRequestNotifications {
  prQuestions: { questions: AutoPrQuestion[] };
}
