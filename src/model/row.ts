import { type Action, actionsOf, conflictsWithBase, nextOf } from "./actions.ts";
import type { Notice } from "./notice.ts";
import type { PullRequest } from "./pull-request.ts";
import { type PermissionAsk, type Question, type Request, textOfAsk } from "./request.ts";
import { closesWithOffer, isBusy, isFinished } from "./rest.ts";
import { noteOf, problemOf, type Session } from "./session.ts";
import { type Group, STATUSES } from "./status.ts";

export interface Pending {
  id: string;
  kind: Request["kind"];
  text: string;
  questions: Question[] | null;
  action: PermissionAsk["action"] | null;
  tool: string | null;
  diff: string | null;
  /** Why the agent or its vendor asks. */
  reason: string | null;
  /** Allowing it leaves the sandbox. */
  outsideSandbox: boolean;
  /** A safety check of the vendor's, or a rule of the user's, wants a person to decide. */
  needsPerson: boolean;
  /** How many more wait behind this one. */
  behind: number;
}

// biome-ignore format: related fields share a line
const SHOWN_AS_THEY_ARE = [
  "id", "title", "status", "unread", "activity", "plan",
  "agent", "model", "mode", "nextMode", "sandboxed",
  "repo", "worktree", "branch", "base", "port", "race", "after",
  "awaits", "stackedOn", "inPlan", "blockedBy",
  "diff", "conflicts", "verify", "landing", "prs",
  "until", "reviewer", "stage", "round", "summary",
  "tokens", "context", "costUsd", "activeMs", "turns",
  "effort", "planning", "url",
  "run", "takenOver", "runsOn",
  "createdAt", "statusSince", "queuedAt", "resetAt",
] as const;

/** What clients know of a session. While the status is active, `activeMs` leaves out the time since `statusSince`. */
export interface Row extends Pick<Session, (typeof SHOWN_AS_THEY_ARE)[number]> {
  group: Group;
  /** When it came to rest or stopped for the user. Null while it is busy, and so while `wait` waits. */
  finishedAt: number | null;
  /** The vendor's own id of the conversation with the present agent. */
  conversationId: string | null;
  /** What can be done to the session now, and which of that is advised. */
  actions: Action[];
  next: Action | null;
  progress: { done: number; total: number } | null;
  pending: Pending | null;
  /** Messages that wait for their turn. */
  queued: Session["outbox"];
  conflictsWith: string[];
  pr: PullRequest | null;
  error: Notice | null;
  note: Notice | null;
}

function pendingOf([first, ...rest]: Request[]): Pending | null {
  if (!first) return null;
  const permission = first.kind === "permission" ? first : undefined;
  return {
    id: first.id,
    kind: first.kind,
    text: textOfAsk(first),
    questions: first.kind === "question" ? first.questions : null,
    action: permission?.action ?? null,
    tool: permission?.tool ?? null,
    diff: permission?.diff ?? null,
    reason: permission?.reason ?? null,
    outsideSandbox: permission?.outsideSandbox ?? false,
    needsPerson: permission?.needsPerson ?? false,
    behind: rest.length,
  };
}

function groupOf(session: Session): Group {
  if (session.requests.length > 0) return "needs_you";
  if (session.landing || session.stage || session.takenOver) return "working";
  if (isFinished(session) && session.prs[0]?.state === "merged") return "done";
  if (session.status === "interrupted" && session.stoppedByUser && !problemOf(session)) return "stopped";
  if (session.status !== "completed" && !closesWithOffer(session)) return STATUSES[session.status].group;
  const isStuck = ["checks_failed", "conflicting", "changes_requested"].includes(session.prs[0]?.state ?? "");
  if (problemOf(session) || session.verify === "failed" || isStuck) return "needs_you";
  // An answer is all that such a session has to show.
  if (!session.diff?.files) return session.unread ? "ready" : "done";
  return session.base === null || conflictsWithBase(session) ? "needs_you" : "ready";
}

export function rowOf(session: Session): Row {
  const shown: Record<string, unknown> = {};
  for (const key of SHOWN_AS_THEY_ARE) shown[key] = session[key];
  const { plan } = session;
  const conversation = session.conversations[session.agent];
  return {
    ...(shown as Pick<Session, (typeof SHOWN_AS_THEY_ARE)[number]>),
    group: groupOf(session),
    finishedAt: isBusy(session) ? null : Math.max(session.statusSince, session.carriedUntil),
    conversationId: conversation && !conversation.fork ? conversation.id : null,
    actions: actionsOf(session),
    next: nextOf(session),
    progress:
      plan.length > 0 ? { done: plan.filter((item) => item.state === "done").length, total: plan.length } : null,
    pending: pendingOf(session.requests),
    queued: session.outbox,
    conflictsWith: session.conflicts.flatMap(({ sessionId }) => sessionId ?? []),
    pr: session.prs[0] ?? null,
    error: problemOf(session),
    note: noteOf(session),
  };
}

export const activeMsAt = (row: Pick<Row, "status" | "activeMs" | "statusSince">, now: number): number =>
  row.activeMs + (STATUSES[row.status].active ? Math.max(0, now - row.statusSince) : 0);

export const waitingSince = (row: Pick<Row, "finishedAt" | "statusSince">): number => row.finishedAt ?? row.statusSince;
