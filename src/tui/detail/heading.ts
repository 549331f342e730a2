import { describe } from "../../i18n/describe.ts";
import { formatCost, formatCount } from "../../i18n/labels.ts";
import { screenWords } from "../../i18n/tui/screens.ts";
import type { PlanItem } from "../../session/session.ts";
import { printableLine } from "../../session/text.ts";
import type { Entry } from "../fleet/host.ts";
import { clamp, cut, joinFitting, rule, spread, widthOf } from "../lines.ts";
import { diffText, forecastText, modelText, prText, statusText, verifyText } from "../row-text.ts";
import { theme } from "../theme.ts";

function titleLine(entry: Entry, width: number): string {
  const { row, host } = entry;
  const fill = row.context?.size ? Math.round((100 * row.context.used) / row.context.size) : undefined;
  const context = fill !== undefined && (fill >= 80 ? theme.warning : theme.dim)(screenWords().context(fill));
  const right = joinFitting([statusText(entry), context], Math.floor(width / 2));
  const room = width - widthOf(right) - 2;
  const agent = `${printableLine(row.agent)} ${modelText(row)}`.trim();
  const branch = printableLine(host.name ? `${host.name}:${row.branch}` : row.branch);
  const title = cut(
    printableLine(row.title),
    Math.max(Math.min(room, 24), room - widthOf(agent) - Math.min(20, widthOf(branch)) - 6),
  );
  const branchRoom = room - widthOf(title + agent) - 6;
  const parts = [theme.bold(title), branchRoom >= 10 && theme.accent(cut(branch, branchRoom)), theme.dim(agent)];
  return spread(joinFitting(parts, room), right, width);
}

/** As much of the plan as fits, around the item in hand. */
function planLines(plan: PlanItem[], width: number, height: number): string[] {
  const inHand = Math.max(
    0,
    plan.findIndex((item) => item.state !== "done"),
  );
  const first = clamp(inHand - (height > 2 ? 1 : 0), 0, plan.length - height);
  return plan.slice(first, first + height).map(({ text, state }) => {
    const words = printableLine(text);
    const line = {
      done: theme.dim(`✓ ${words}`),
      active: `${theme.accent("◐")} ${words}`,
      pending: theme.dim(`○ ${words}`),
    };
    return cut(`  ${line[state]}`, width);
  });
}

function figures({ row }: Entry, width: number): string {
  const words = screenWords();
  const parts = [
    row.verify && verifyText(row.verify),
    diffText(row.diff),
    row.progress && theme.dim(`${words.plan} ${row.progress.done}/${row.progress.total}`),
    row.costUsd ? theme.dim(formatCost(row.costUsd)) : "",
    row.tokens && theme.dim(words.tokens(formatCount(row.tokens.input), formatCount(row.tokens.output))),
  ];
  return joinFitting(parts, width);
}

/** `height` is the whole body's, of which the log keeps most. */
export function headingLines(entry: Entry, width: number, height: number, logHasKeys: boolean): string[] {
  const { row } = entry;
  if (height < 8) {
    const sign = logHasKeys ? `${theme.accent("❯")} ` : "";
    return height > 1 ? [sign + titleLine(entry, width - widthOf(sign))] : [];
  }
  const share = Math.floor(height / 4);
  const facts = [
    ...row.prs.map(
      (pr) => `  ${prText(pr)}  ${theme.dim(printableLine(pr.problem ? describe(pr.problem) : (pr.title ?? pr.url)))}`,
    ),
    ...(row.conflicts.length > 0 ? [theme.warning(`  ↳ ${forecastText(entry)}`)] : []),
  ].slice(0, share);
  const isPlanDone = row.plan.every((item) => item.state === "done");
  const plan = planLines(row.plan, width, Math.min(isPlanDone ? 3 : 7, share - facts.length));
  const line = rule(
    width,
    logHasKeys ? theme.bold(screenWords().to.log) : "",
    figures(entry, width - 16),
    logHasKeys ? theme.accent : theme.dim,
  );
  return [titleLine(entry, width), ...facts.map((fact) => cut(fact, width)), ...plan, line];
}
