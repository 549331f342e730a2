import { sessionJson } from "../../client/session-json.ts";
import { outputWords } from "../../i18n/cli/output.ts";
import { describe } from "../../i18n/describe.ts";
import { formatTime, labels } from "../../i18n/labels.ts";
import type { Action } from "../../model/actions.ts";
import { resumesWithAll } from "../../model/actions.ts";
import type { PullRequest } from "../../model/pull-request.ts";
import type { Row } from "../../model/row.ts";
import { firstLine, printableLine } from "../../model/text.ts";
import { requestTextOf } from "../../view/request.ts";
import {
  contextPercentOf,
  figuresOf,
  forecastsOf,
  prStateOf,
  statusOf,
  stepsOf,
  summaryOf,
  verifyOf,
} from "../../view/row.ts";
import type { Invocation } from "./invocation.ts";
import type { Cell } from "./layout.ts";
import { printFacts, printTable } from "./layout.ts";
import { print, printJson } from "./output.ts";
// How a command answers: as JSON, or in words.

export function report({ options }: Invocation, json: unknown, text: string): void {
  if (options.json) printJson(json);
  else print(text);
}

export const headlineOf = (row: Row): string => printableLine([row.id, statusOf(row).text, row.title].join("  "));

/** For a command that changed a session: one line, or the whole session as JSON. */
export const reportChange = (run: Invocation, row: Row, text = headlineOf(row)): void =>
  report(run, sessionJson(row), text);

export const agentText = ({ agent, model }: Row): string => (model ? `${agent} (${model})` : agent);

export const modeText = ({ mode, nextMode }: Row): string => (nextMode ? outputWords().modeNext(mode, nextMode) : mode);

export const verifyCell = ({ verify }: Row): Cell => (verify ? verifyOf(verify) : "");

function prText(pr: PullRequest, more = 0): string {
  const { text, caveat } = prStateOf(pr);
  return `#${pr.number}${more > 0 ? ` +${more}` : ""} ${text}${caveat}`;
}

/** The command lines that take a session on from where it stands. */
function nextCommands({ options: { host } }: Invocation, row: Row): string[] {
  const { id, pending, resetAt } = row;
  const args: Partial<Record<Action, string>> = {
    answer: id + " TEXT".repeat(pending?.questions?.length ?? 1),
    send: `${id} TEXT`,
    base: `${id} BRANCH`,
    login: row.agent,
    recover: "",
  };
  return stepsOf(row).map((action) => {
    const line = `codiva ${host ? `--host ${host.split(":")[0]} ` : ""}${action} ${args[action] ?? id}`.trim();
    return row.status === "rate_limited" && resetAt ? outputWords().afterReset(line, formatTime(resetAt)) : line;
  });
}

export const reportSession = (run: Invocation, row: Row): void =>
  run.options.json ? printJson(sessionJson(row)) : printSession(run, row);

function printSession(run: Invocation, row: Row): void {
  const { field } = outputWords();
  const { pending } = row;
  const { size, time, tokens, cost } = figuresOf(row, Date.now());
  const context = contextPercentOf(row);
  const marks = { done: "[x]", active: "[>]", pending: "[ ]" };
  printFacts([
    [field.id, { text: row.id, tone: "bold" }],
    [field.title, row.title],
    [field.status, statusOf(row)],
    [field.agent, agentText(row)],
    [field.effort, row.effort],
    [field.mode, modeText(row)],
    [field.runsOn, row.runsOn],
    [field.repo, row.repo],
    [field.branch, row.base ? `${row.branch} -> ${row.base}` : row.branch],
    [field.worktree, row.worktree],
    [field.after, row.awaits.join(", ")],
    [field.stackedOn, row.stackedOn],
    [field.inPlan, row.inPlan && `${row.inPlan.id}  ${row.inPlan.title} (${row.inPlan.task})`],
    [field.until, row.until !== "turn" && labels().until[row.until]],
    [field.reviewer, row.reviewer],
    [field.summary, row.summary],
    [field.changes, size],
    [field.conflicts, forecastsOf(row).join("\n")],
    [field.verify, verifyCell(row)],
    [
      field.pr,
      row.prs.map((pr) => `${prText(pr)} ${pr.url}${pr.problem ? `\n${describe(pr.problem)}` : ""}`).join("\n"),
    ],
    [field.active, time],
    [field.tokens, tokens],
    [field.context, context !== null && `${context}%`],
    [field.cost, cost],
    [field.plan, row.plan.map(({ state, text }) => `${marks[state]} ${text}`).join("\n")],
    [field.activity, row.activity],
    [field.queued, row.queued.map(({ seq, preview }) => `${seq}. ${preview}`).join("\n")],
    [field.note, row.note && describe(row.note)],
    [field.error, row.error && describe(row.error)],
    [`${field.request} ${pending?.id}`, pending && requestTextOf(pending).replaceAll("\t", "    ")],
    [field.next, nextCommands(run, row).join("\n")],
  ]);
}

function noteText(run: Invocation, row: Row): string {
  if (resumesWithAll(row)) return nextCommands(run, row).join(" && ");
  const forecast = !row.pending && !row.error && !row.note && forecastsOf(row)[0];
  return firstLine(forecast || summaryOf(row).text, 80);
}

export function reportSessions(run: Invocation, rows: Row[]): void {
  if (run.options.json) printJson(rows.map((row) => sessionJson(row)));
  else if (rows.length === 0) print(outputWords().noSessions);
  else printSessions(run, rows);
}

function printSessions(run: Invocation, rows: Row[]): void {
  const showsRepo = run.options.all || rows.some((row) => row.repo !== rows[0]?.repo);
  const cells = rows.map((row): Cell[] => [
    { text: row.id, tone: "bold" },
    statusOf(row),
    row.mode === "full" ? { text: `${row.agent} (full)`, tone: "bad" } : row.agent,
    row.runsOn ?? "",
    showsRepo ? row.repo : "",
    row.title,
    row.diff?.files ? `+${row.diff.added} -${row.diff.removed}` : "",
    verifyCell(row),
    row.pr ? prText(row.pr, row.prs.length - 1) : "",
    figuresOf(row, Date.now()).time,
    { text: noteText(run, row), tone: "dim" },
  ]);
  const { id, status, agent, runsOn, repo, title, changes, verify, pr, active, note } = outputWords().field;
  printTable([id, status, agent, runsOn, repo, title, changes, verify, pr, active, note], cells, [4, 5, 10]);
}
