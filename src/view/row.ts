import { describe } from "../i18n/describe.ts";
import { formatCost, formatCount, formatDuration, formatTime, labels, statusLabel } from "../i18n/labels.ts";
import { pipelineWords } from "../i18n/pipeline.ts";
import { viewWords } from "../i18n/view.ts";
import type { Action } from "../model/actions.ts";
import type { PullRequest, PullRequestState } from "../model/pull-request.ts";
import type { Pending, Row } from "../model/row.ts";
import { activeMsAt } from "../model/row.ts";
import type { DiffSize, VerifyState } from "../model/session.ts";
import type { Status } from "../model/status.ts";
import { STATUSES } from "../model/status.ts";
import { clip, firstLine, printableLine, withControlsShown } from "../model/text.ts";
import type { Badge, Look, Toned } from "./text.ts";
import { badge } from "./text.ts";

const STATUS_LOOKS: Record<Status, Look> = {
  queued: ["○", "dim"],
  creating: ["◔", "accent"],
  running: ["◐", "accent"],
  awaiting_permission: ["?", "warning"],
  awaiting_input: ["?", "warning"],
  completed: ["✓", "good"],
  interrupted: ["■", "warning"],
  rate_limited: ["■", "warning"],
  needs_login: ["■", "warning"],
  failed: ["✗", "bad"],
  conflict: ["✗", "bad"],
  merged: ["✓", "special"],
  discarded: ["–", "dim"],
};

const PR_LOOKS: Record<PullRequestState, Look> = {
  checking: ["…", "plain"],
  unavailable: ["?", "warning"],
  mergeable: ["✓", "good"],
  checks_running: ["◐", "accent"],
  checks_failed: ["✗", "bad"],
  conflicting: ["≠", "bad"],
  changes_requested: ["±", "warning"],
  review_required: ["○", "plain"],
  queued: ["◐", "special"],
  merged: ["◆", "special"],
  closed: ["–", "plain"],
};

const VERIFY_LOOKS: Record<VerifyState, Look> = {
  running: ["◐", "accent"],
  passed: ["✓", "good"],
  failed: ["✗", "bad"],
  stale: ["~", "dim"],
};

const SUMMARY_LENGTH = 300;

/** Finds the title of another session, if the front end knows it. */
type TitleOf = (id: string) => string | undefined;

export function statusOf(row: Row): Badge {
  // A pull request that was merged on the forge has landed the session, whose workspace stays.
  const isMergedOnForge = row.group === "done" && row.pr?.state === "merged" && !STATUSES[row.status].archived;
  const onlyOffers = row.status === "awaiting_input" && row.group !== "needs_you";
  const status = isMergedOnForge ? "merged" : onlyOffers ? "completed" : row.status;
  const look = row.pending ? "awaiting_input" : row.landing || row.stage ? "running" : status;
  // "Completed" and a green tick would say that all is well with work that cannot land.
  const isStuck = look === "completed" && row.group === "needs_you";
  if (row.takenOver) return badge(["◐", "special"], labels().takenOver);
  if (row.group === "stopped") return badge(["■", "dim"], statusLabel(row));
  if (isStuck) return badge(["!", "warning"], labels().blocked);
  return badge(STATUS_LOOKS[look], statusLabel({ ...row, status }));
}

/** How far a live session goes by itself. Empty if no further than its turn. */
export const courseOf = ({ until, status }: Row): Toned => ({
  text: until === "turn" || STATUSES[status].archived ? "" : pipelineWords().course[until],
  tone: "special",
});

/** Empty for a session of this machine. */
export const runsOnOf = ({ runsOn }: Pick<Row, "runsOn">): string =>
  runsOn ? viewWords().runsOn(printableLine(runsOn)) : "";

export const verifyOf = (verify: VerifyState): Badge => badge(VERIFY_LOOKS[verify], labels().verify[verify]);

/** `caveat` is set if the latest check failed, so that the state is only what was known before. */
export function prStateOf({ state, problem }: PullRequest): Badge & { caveat: string } {
  const { pr } = labels();
  const caveat = problem && state !== "unavailable" ? ` (${pr.unavailable})` : "";
  return { ...badge(PR_LOOKS[state], pr[state]), caveat };
}

/** What the agent says it did. While it works, is stopped short or waits for an answer, its latest line says more. */
export function saidOf({ status, next, summary, activity }: Row): string {
  const { busy, resumable } = STATUSES[status];
  return (busy || resumable || next === "send" ? activity : (summary ?? activity)) ?? "";
}

/** The first line of a plan is a heading, and that of a tool's JSON input is a brace, so neither says much. */
function gistOf({ action, tool, text }: Pending): string {
  if (action === "plan") return viewWords().permission.plan;
  const start = clip(text, 10 * SUMMARY_LENGTH);
  return action === "other" && start.startsWith("{\n") ? `${tool} ${start.replace(/\n\s*/g, " ")}` : start;
}

/** The one line that says most about the session now. `besideStatus` leaves out what its status and agent say. */
export function summaryOf(row: Row, besideStatus = false): Toned {
  const { pending, error, status } = row;
  // What codiva is doing about a fault says more than the fault.
  const notice = (row.stage && row.note) || (error ?? row.note);
  const agentSaid = besideStatus && !row.stage && error?.code.startsWith("stoppedBy") && error.params?.message;
  const text = pending
    ? withControlsShown(gistOf(pending))
    : String(agentSaid || (notice ? describe(notice) : saidOf(row)));
  const asks = pending !== null || status === "awaiting_input";
  const tone = asks ? "plain" : error && !STATUSES[status].resumable ? "bad" : "dim";
  return { text: printableLine(firstLine(text, SUMMARY_LENGTH)), tone };
}

/** A conflict with the base that a landing has met is the row's error, and no longer a forecast. */
const foreseen = ({ conflicts, error }: Row): Row["conflicts"] =>
  error?.code === "landingConflict" ? conflicts.filter(({ sessionId }) => sessionId !== null) : conflicts;

export const hasForecast = (row: Row): boolean => foreseen(row).length + row.blockedBy.length > 0;

/** The conflicts and the edits that a merge would meet. `fit` may shorten a title, given the rest of its sentence. */
export function forecastsOf(row: Row, titleOf?: TitleOf, fit = (title: string, _rest: string) => title): string[] {
  const words = viewWords();
  const namesOf = (files: string[]): string =>
    printableLine(files.slice(0, 20).join(", ")) + (files.length > 20 ? ", …" : "");
  const conflicts = foreseen(row).map(({ sessionId, files }) => {
    const names = namesOf(files);
    if (sessionId === null) return words.conflictsWithBase(printableLine(row.base ?? ""), names);
    const title = printableLine(titleOf?.(sessionId) ?? sessionId);
    return words.conflictsWith(fit(title, words.conflictsWith("", names)), names);
  });
  return row.blockedBy.length > 0 ? [...conflicts, words.blockedBy(namesOf(row.blockedBy))] : conflicts;
}

/** What the session waits for, other than the user. */
export function waitsOf({ note, after, status, queued }: Row, titleOf?: TitleOf): string[] {
  const words = viewWords();
  return [
    note ? describe(note) : after && status === "queued" && words.after(titleOf?.(after) ?? after),
    queued[0] && !STATUSES[status].archived && words.queuedMessages(queued.length, queued[0].preview),
  ].flatMap((text) => (text ? printableLine(text) : []));
}

/** A figure that the agent does not report is empty. */
export function figuresOf(row: Row, now: number): Record<"size" | "time" | "tokens" | "cost", string> {
  const { diff, tokens, costUsd } = row;
  return {
    size: sizeOf(diff),
    time: formatDuration(activeMsAt(row, now)),
    tokens: tokens ? viewWords().tokens(formatCount(tokens.input), formatCount(tokens.output)) : "",
    cost: costUsd === null ? "" : formatCost(costUsd),
  };
}

export const sizeOf = (diff: DiffSize | null): string =>
  diff?.files ? `${viewWords().files(diff.files)} +${diff.added} -${diff.removed}` : "";

export const contextPercentOf = ({ context }: Row): number | null =>
  context?.size ? Math.round((100 * context.used) / context.size) : null;

/** Without the parts of a model's id that the agent's name and a date make redundant. */
export const modelOf = ({ agent, model }: Row): string =>
  printableLine(model ?? "")
    .replace(`${agent}-`, (prefix, at, whole) => (at === 0 && /^[a-z]/.test(whole.slice(prefix.length)) ? "" : prefix))
    .replace(/-\d{8}$/, "");

/** The row's `next`, with the actions that are named together with it. */
export function stepsOf({ next, actions }: Row): Action[] {
  if (next === "allow") return ["allow", "deny"];
  if (next === "login") return ["login", "resume"];
  if (next === "merge") return ["diff", "merge"];
  return next ? [next] : actions.filter((action) => action === "restore");
}

/** How to get a stuck session going, in a sentence. `how` names the front end's key or command for an action. */
export function adviceOf(row: Row, how: (action: Action) => string): string {
  const { advice, loginThenResume, resetAt } = viewWords();
  const [step] = stepsOf(row);
  if (step === "login") return printableLine(loginThenResume(`${how(step)} ${row.agent}`, how("resume")));
  if (!step || !Object.hasOwn(advice, step)) return "";
  const sentence = advice[step as keyof typeof advice](how(step), row.pr?.number ?? 0);
  return row.status === "rate_limited" && row.resetAt ? resetAt(sentence, formatTime(row.resetAt)) : sentence;
}
