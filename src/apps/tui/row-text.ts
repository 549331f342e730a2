import { describe } from "../../i18n/describe.ts";
import { handsOnWords } from "../../i18n/hands-on.ts";
import { screenWords } from "../../i18n/tui/screens.ts";
import { viewWords } from "../../i18n/view.ts";
import type { Action } from "../../model/actions.ts";
import { hasEnded, type PullRequest } from "../../model/pull-request.ts";
import type { Row } from "../../model/row.ts";
import type { DiffSize, PlanItem, VerifyState } from "../../model/session.ts";
import type { Mode } from "../../model/settings.ts";
import { printableLine } from "../../model/text.ts";
import { adviceOf, forecastsOf, prStateOf, statusOf, verifyOf, waitsOf } from "../../view/row.ts";
import type { App } from "./context.ts";
import { messageLines } from "./flashes.ts";
import type { Entry } from "./fleet/host.ts";
import type { Hint } from "./keymap.ts";
import { appKeys, listKeys } from "./keys.ts";
import { clamp, cut, widthOf, wrap } from "./lines.ts";
import { agentColour, link, theme } from "./theme.ts";

/** Columns that are enough to tell one title from another. */
const LEAST_TITLE = 16;

export function statusText({ row, host }: Entry, place?: number): string {
  if (!host.live.reachable) return theme.dim(`⊘ ${screenWords().unreachable}`);
  const { sign, text, tone } = statusOf(row);
  return theme[tone](`${sign} ${text}${place ? ` ${screenWords().place(place)}` : ""}`);
}

/** As much of the plan as fits, around the current item. */
export function planLines(plan: PlanItem[], width: number, height: number): string[] {
  const current = plan.findIndex((item) => item.state !== "done");
  const first = clamp(current - (height > 2 ? 1 : 0), 0, plan.length - height);
  return plan.slice(first, first + height).map(({ text, state }) => {
    const words = printableLine(text);
    const line =
      state === "active" ? `${theme.accent("◐")} ${words}` : theme.dim(`${state === "done" ? "✓" : "○"} ${words}`);
    return cut(`  ${line}`, width);
  });
}

export const agentText = (agent: string): string => agentColour(agent)(printableLine(agent));

export function progressBar({ done, total }: { done: number; total: number }, width: number): string {
  const filled = clamp(Math.floor((width * done) / Math.max(1, total)), done > 0 ? 1 : 0, width);
  return theme.accent("▰".repeat(filled)) + theme.dim("▱".repeat(width - filled));
}

export const diffText = (diff: DiffSize | null): string =>
  diff?.files
    ? `${theme[diff.added ? "good" : "dim"](`+${diff.added}`)} ${theme[diff.removed ? "bad" : "dim"](`-${diff.removed}`)}`
    : "";

export function prText(pr: PullRequest, more = 0, compact = false): string {
  const { sign, text: state, tone, caveat } = prStateOf(pr);
  const doubt = theme.warning(caveat && compact ? "?" : caveat);
  const number = `#${pr.number}${more > 0 ? ` +${more}` : ""}`;
  return link(pr.url, `${pr.draft ? theme.dim(number) : number} ${theme[tone](compact ? sign : state)}${doubt}`);
}

/** A pull request in full, where it has a line to itself. */
export function prLine(pr: PullRequest): string {
  const draft = pr.draft && !hasEnded(pr) ? ` · ${viewWords().draft}` : "";
  return `${prText(pr)}${draft}  ${theme.dim(printableLine(pr.problem ? describe(pr.problem) : (pr.title ?? pr.url)))}`;
}

export function verifyText(verify: VerifyState, compact = false): string {
  const { sign, text, tone } = verifyOf(verify);
  return theme[tone](compact ? `v${sign}` : text);
}

/** The address of the session's server, or how its `run` command stands. */
export function serverText({ url, run }: Row, compact = false): string {
  if (url) return link(url, theme.info(compact ? url.slice(url.lastIndexOf(":")) : url.replace("http://", "")));
  if (run === "failed") return theme.bad(handsOnWords().failed);
  return run ? theme.dim(`▶ ${compact ? "" : handsOnWords().starting}`.trimEnd()) : "";
}

export const alarm = (text: string): string => theme.bad(theme.inverse(theme.bold(` ${text} `)));

export const modeText = (mode: Mode, width: number): string =>
  mode === "full"
    ? alarm(width >= 100 ? screenWords().fullMode : screenWords().full)
    : (mode === "confirm" ? theme.warning : theme.accent)(mode);

/** The other sessions' titles are cut before the names of the files. */
export function forecastLine({ row, host }: Entry, width: number): string {
  const share = Math.floor(width / Math.max(1, row.conflicts.length)) - 2;
  const fit = (title: string, rest: string): string => cut(title, Math.max(LEAST_TITLE, share - widthOf(rest)));
  return theme.warning(cut(`↳ ${forecastsOf(row, (id) => host.find(id)?.row.title, fit).join("; ")}`, width));
}

/** The list's key for each action that has one. */
const ACTION_KEYS: Partial<Record<Action, (typeof listKeys.actions)[number]>> = {
  resume: "resume",
  sync: "sync",
  "fix-verify": "fixVerify",
  restore: "restore",
  compare: "compare",
  promote: "front",
  merge: "merge",
  diff: "diff",
};

/** The keys worth showing for a row, the advised one first. */
export function rowHints({ next, actions, pr, url, run }: Row): Hint[] {
  if (actions.includes("restore")) return listKeys.hints("open", "restore", "remove", "undo");
  const asks = next === "allow" || next === "answer" || next === "send";
  const common = (["resume", "fix-verify", "compare", "promote", "merge", "diff"] as const).filter(
    (action) => actions.includes(action) && !(action === "merge" && pr?.state === "merged"),
  );
  const keys = [...new Set(next ? [next, ...common] : common)].map((action) => ACTION_KEYS[action]);
  return [
    ...listKeys.hints("open"),
    ...(asks ? [{ key: listKeys.nameOf("peek"), label: screenWords().to.dialog }] : []),
    ...listKeys.hints(
      ...keys,
      url !== null && "browse",
      run === "running" ? "stopRun" : actions.includes("run") && "run",
    ),
    ...listKeys.hints(!asks && "peek", pr && "pr", actions.includes("stop") ? "stop" : "discard"),
    ...listKeys.hints(actions.includes("takeover") && "takeover"),
  ];
}

/** Why a session stands still, and what to do about it, which is cut last. `onRow`: the list's letter keys work. */
export function stateLines(
  app: App,
  { row, host, starting }: Entry,
  width: number,
  height: number,
  { showsCause = true, onRow = false },
): string[] {
  if (height <= 0 || starting) return [];
  const advice = adviceOf(row, (action) => {
    const key = onRow && ACTION_KEYS[action];
    return (action === "resume" ? appKeys.nameOf(action) : key && listKeys.nameOf(key)) || `/${action}`;
  });
  const wrapped = advice ? wrap(advice, width - 2) : [];
  const way = (wrapped.length > height ? [cut(advice, width - 2)] : wrapped).map(
    (line, at) => `${at ? " " : theme.accent("→")} ${theme.bold(line)}`,
  );
  const error = row.error && showsCause ? describe(row.error) : "";
  const cause = error && !app.flashes.isShowing(error) ? messageLines(error, "error", width, height - way.length) : [];
  const waits = waitsOf(row, (id) => host.find(id)?.row.title).flatMap((text, index) => {
    // A note ends with its cause, so it gets a second line.
    const [first = "", ...rest] = row.note && index === 0 ? wrap(text, width - 2) : [text];
    return [`… ${first}`, ...(rest.length > 0 ? [`  ${rest.join(" ")}`] : [])].map((line) =>
      theme.dim(cut(line, width)),
    );
  });
  return [...cause, ...way, ...waits].slice(0, height);
}
