import { describe } from "../i18n/describe.ts";
import type { PullRequest } from "../model/pull-request.ts";
import { activeMsAt, type Row } from "../model/row.ts";

/** The fields that are public just as a row has them. A new field of `Row` stays private until it is listed here. */
// biome-ignore format: related fields share a line
const AS_IN_THE_ROW = [
  "id", "title", "status", "group", "actions", "next", "unread",
  "agent", "model", "mode", "nextMode", "sandboxed",
  "repo", "worktree", "branch", "base", "port", "race", "after",
  "awaits", "stackedOn", "inPlan", "blockedBy",
  "activity", "plan", "progress", "pending", "queued",
  "diff", "conflicts", "conflictsWith", "verify", "landing",
  "until", "reviewer", "stage", "round", "summary", "finishedAt",
  "tokens", "context", "costUsd", "turns",
  "effort", "planning", "url", "conversationId",
  "run", "takenOver", "runsOn",
  "createdAt", "statusSince", "queuedAt", "resetAt",
] as const;

type RowFields = Pick<Row, (typeof AS_IN_THE_ROW)[number]>;

interface PullRequestJson extends Pick<PullRequest, "number" | "url" | "state" | "draft" | "title" | "headCommit"> {
  problem: string | null;
}

/** A session as scripts and other agents see it. Codes are stable; words follow the user's language. */
export interface SessionJson extends RowFields {
  pr: PullRequestJson | null;
  prs: PullRequestJson[];
  /** Up to now, also while the session runs. */
  activeMs: number;
  error: string | null;
  errorCode: string | null;
  note: string | null;
  noteCode: string | null;
  reachable: boolean;
}

export function sessionJson(row: Row, reachable = true): SessionJson {
  const { error, note } = row;
  const prs = row.prs.map(({ number, url, state, draft, title, headCommit, problem }) => {
    return { number, url, state, draft, title, headCommit, problem: problem ? describe(problem) : null };
  });
  return {
    ...(Object.fromEntries(AS_IN_THE_ROW.map((field) => [field, row[field]])) as RowFields),
    pr: prs[0] ?? null,
    prs,
    activeMs: activeMsAt(row, Date.now()),
    error: error && describe(error),
    errorCode: error?.code ?? null,
    note: note && describe(note),
    noteCode: note?.code ?? null,
    reachable,
  };
}
