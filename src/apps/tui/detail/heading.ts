import { screenWords } from "../../../i18n/tui/screens.ts";
import { printableLine } from "../../../model/text.ts";
import { contextPercentOf, courseOf, figuresOf, hasForecast, modelOf, runsOnOf } from "../../../view/row.ts";
import type { Entry } from "../fleet/host.ts";
import { cut, joinFitting, rule, spread, widthOf } from "../lines.ts";
import {
  agentText,
  diffText,
  forecastLine,
  planLines,
  prLine,
  serverText,
  statusText,
  verifyText,
} from "../row-text.ts";
import { styled, theme } from "../theme.ts";

/** A title is cut to this before the branch leaves its line. */
const LEAST_TITLE = 32;

const branchOf = ({ row, host }: Entry): string => printableLine(host.name ? `${host.name}:${row.branch}` : row.branch);

function titleLine(entry: Entry, width: number): { line: string; hasBranch: boolean } {
  const { row } = entry;
  const fill = contextPercentOf(row);
  const context = fill !== null && (fill >= 80 ? theme.warning : theme.dim)(screenWords().context(fill));
  const right = joinFitting([statusText(entry), context], Math.floor(width / 2));
  const room = width - widthOf(right) - 2;
  const agent = `${agentText(row.agent)} ${theme.dim(modelOf(row))}`.trim();
  const [title, branch] = [printableLine(row.title), branchOf(entry)];
  const besideAgent = room - widthOf(agent) - 3;
  const besideBoth = besideAgent - widthOf(branch) - 3;
  const hasBranch = besideBoth >= Math.min(LEAST_TITLE, widthOf(title));
  const shown = cut(title, hasBranch ? besideBoth : Math.max(besideAgent, Math.min(room, 24)));
  const parts = [theme.bold(shown), hasBranch && theme.accent(branch), agent];
  return { line: spread(joinFitting(parts, room), right, width), hasBranch };
}

function figures({ row }: Entry, width: number): string {
  const { cost, tokens } = figuresOf(row, Date.now());
  const parts = [
    courseOf(row).text && styled(courseOf(row)),
    row.runsOn && theme.info(runsOnOf(row)),
    serverText(row),
    row.verify && verifyText(row.verify),
    diffText(row.diff),
    row.progress && theme.dim(`${screenWords().plan} ${row.progress.done}/${row.progress.total}`),
    row.costUsd ? theme.dim(cost) : "",
    theme.dim(tokens),
  ];
  return joinFitting(parts, width);
}

/** `height` is the whole body's, of which the log keeps most. */
export function headingLines(entry: Entry, width: number, height: number, logHasFocus: boolean): string[] {
  const { row } = entry;
  if (height < 8) {
    const sign = logHasFocus ? `${theme.accent("❯")} ` : "";
    return height > 1 ? [sign + titleLine(entry, width - widthOf(sign)).line] : [];
  }
  const share = Math.floor(height / 4);
  const facts = [
    ...row.prs.map((pr) => `  ${prLine(pr)}`),
    ...(hasForecast(row) ? [`  ${forecastLine(entry, width - 2)}`] : []),
  ].slice(0, share);
  const isPlanDone = row.plan.every((item) => item.state === "done");
  const plan = planLines(row.plan, width, Math.min(isPlanDone ? 3 : 7, share - facts.length));
  const { line, hasBranch } = titleLine(entry, width);
  // A branch that has no room beside the title goes on the rule, where the figures give way to it.
  const label = [logHasFocus && theme.bold(screenWords().to.log), !hasBranch && theme.accent(branchOf(entry))]
    .filter(Boolean)
    .join(theme.dim(" · "));
  const right = figures(entry, Math.max(width >> 2, width - Math.max(16, widthOf(label) + 8)));
  const border = rule(width, label, right, logHasFocus ? theme.accent : theme.dim);
  return [line, ...facts.map((fact) => cut(fact, width)), ...plan, border];
}
