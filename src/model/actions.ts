import { hasEnded, type PullRequestState } from "./pull-request.ts";
import { canResume } from "./reducer.ts";
import { closesWithOffer, isLive, whyNotAtRest } from "./rest.ts";
import { problemOf, type Session } from "./session.ts";
import { STATUSES, type Status } from "./status.ts";

const takesMessages = (session: Session): boolean => isLive(session) && !session.landing;
const isAtRest = (session: Session): boolean => whyNotAtRest(session) === null;
const hasChanges = (session: Session): boolean => isLive(session) && Boolean(session.diff?.files);
const asks = (kind: string) => (session: Session) => session.requests[0]?.kind === kind;
const hasPr = (state: PullRequestState) => (session: Session) =>
  isAtRest(session) && session.prs.some((pr) => pr.state === state);

export const conflictsWithBase = ({ conflicts }: Session): boolean =>
  conflicts.some(({ sessionId }) => sessionId === null);

/** A fork whose workspace could not be made. It has had no message, so resuming it starts no turn. */
export const isUnreadyFork = ({ status, turns, undelivered, problems }: Session): boolean =>
  status === "awaiting_input" && turns === 0 && undelivered === null && problems.turn !== undefined;

/** When a session offers each action. An action has the name of its command. */
const OFFERS = {
  allow: asks("permission"),
  deny: asks("permission"),
  answer: asks("question"),
  send: takesMessages,
  unqueue: (session) => isLive(session) && session.outbox.length > 0,
  stop: (session) => isLive(session) && !session.takenOver && (!isAtRest(session) || session.stage !== null),
  login: (session) => isLive(session) && session.status === "needs_login" && !session.runsOn,
  resume: (session) => takesMessages(session) && (canResume(session) || isUnreadyFork(session)),
  promote: (session) => session.status === "queued",
  switch: takesMessages,
  mode: isLive,
  model: isLive,
  rename: () => true,
  diff: (session) => Boolean(session.diff?.files),
  comment: hasChanges,
  revert: (session) => isAtRest(session) && hasChanges(session),
  verify: (session) => isAtRest(session) && session.verify !== null && session.verify !== "running",
  "fix-verify": (session) => isAtRest(session) && session.verify === "failed",
  review: (session) => isAtRest(session) && hasChanges(session) && session.stage === null,
  until: takesMessages,
  base: isAtRest,
  sync: (session) => isAtRest(session) && session.base !== null,
  merge: (session) =>
    isAtRest(session) &&
    hasChanges(session) &&
    session.base !== null &&
    session.verify !== "failed" &&
    session.status !== "conflict",
  pr: (session) => isAtRest(session) && hasChanges(session) && session.base !== null,
  "fix-ci": hasPr("checks_failed"),
  "fix-review": hasPr("changes_requested"),
  recover: hasPr("conflicting"),
  "merge-pr": ({ prs: [pr] }) => pr?.state === "mergeable" && pr.headCommit !== null,
  compare: (session) => session.race !== null,
  pick: (session) => isLive(session) && session.race !== null,
  run: (session) => isLive(session) && session.worktree !== null && session.run !== "running",
  takeover: (session) =>
    isAtRest(session) && !session.runsOn && session.worktree !== null && session.agent in session.conversations,
  rewind: (session) => isAtRest(session) && session.turns > 0,
  fork: (session) => session.turns > 0,
  discard: takesMessages,
  remove: (session) => !session.landing && session.removedAt === null,
  restore: (session) => !isLive(session),
} satisfies Record<string, (session: Session) => boolean>;

export type Action = keyof typeof OFFERS;

export const ACTIONS = Object.keys(OFFERS) as Action[];

/** The daemon may still refuse one, for a cause that the session does not show, such as a missing remote. */
export const actionsOf = (session: Session): Action[] => ACTIONS.filter((action) => OFFERS[action](session));

const NEXT_FOR_PR: Partial<Record<PullRequestState, Action>> = {
  checks_failed: "fix-ci",
  conflicting: "recover",
  changes_requested: "fix-review",
  mergeable: "merge-pr",
};

/** What would take the session on, the most pressing first. */
function candidatesOf(session: Session): (Action | false | undefined)[] {
  const { status, base, prs, race } = session;
  const [pr] = prs;
  const unblocking: Action[] = ["allow", "answer", "login", "resume"];
  if (session.stage) return ["allow", "answer"];
  if (!isAtRest(session) || pr?.state === "merged") return unblocking;
  const hasOpenPr = pr !== undefined && !hasEnded(pr);
  const isPrCurrent = hasOpenPr && !pr.problem && !(pr.draft && pr.state === "mergeable");
  const problem = problemOf(session);
  // Work that was held back for a person to see is ready for that person to merge.
  const canLand = !hasOpenPr && (problem === null || problem.code.startsWith("held"));
  return [
    ...unblocking,
    base === null && hasChanges(session) && "base",
    status === "conflict" && "sync",
    "fix-verify",
    status === "awaiting_input" && !closesWithOffer(session) && "send",
    isPrCurrent && NEXT_FOR_PR[pr.state],
    conflictsWithBase(session) && "sync",
    race !== null && "compare",
    canLand && "merge",
    session.problems.pipeline && "diff",
  ];
}

/** The action that is advised. It is one of the session's actions, or null where there is only waiting to do. */
export const nextOf = (session: Session): Action | null =>
  candidatesOf(session).find((action): action is Action => !!action && OFFERS[action](session)) ?? null;

/** Whether "resume all" covers it. Waiting does not cure the cause of a failure, so each needs its own resume. */
export const resumesWithAll = ({ status }: { status: Status }): boolean =>
  STATUSES[status].resumable && status !== "failed";
