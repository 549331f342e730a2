import { formatAge, formatCost } from "../../../i18n/labels.ts";
import { screenWords } from "../../../i18n/tui/screens.ts";
import { activeMsAt, type Row, waitingSince } from "../../../model/row.ts";
import { STATUSES } from "../../../model/status.ts";
import { printableLine } from "../../../model/text.ts";
import { modelOf, saidOf, statusOf, summaryOf } from "../../../view/row.ts";
import type { Entry } from "../fleet/host.ts";
import { clamp, cut, fit, fitRight, spread, widthOf } from "../lines.ts";
import { agentText, alarm, diffText, progressBar, prText, serverText, statusText, verifyText } from "../row-text.ts";
import { appearance, theme } from "../theme.ts";
import type { Item } from "./order.ts";

type SessionItem = Extract<Item, { kind: "session" }>;

/** Widths, where 0 leaves a column out. With no `status` column, the status runs on into what was said. */
type Columns = Record<"title" | "status" | "said" | "agent" | "diff" | "cost" | "time", number>;

export interface RowState {
  selected: boolean;
  focused: boolean;
  marked: boolean;
}

const GUTTER = 4;
const GAP = 2;
const STATUS_WIDTH = 18;
const LEAST_SAID = 16;
/** So few columns of a sentence say nothing, and are left empty. */
const FRAGMENT = 10;

const drawn = new WeakMap<Row, { key: string; line: string }>();

/** The columns depend on nothing but the width, so they hold still while rows come, go and change. */
function columnsFor(width: number): Columns {
  const from = (least: number, size: number): number => (width >= least ? size : 0);
  const fixed = {
    status: from(96, STATUS_WIDTH),
    agent: from(96, 8) || from(70, 6),
    diff: from(96, 9),
    cost: from(136, 6),
    time: from(50, 3),
  };
  const taken = Object.values(fixed).reduce((sum, size) => sum + (size && size + GAP), GUTTER + GAP);
  const title = clamp(Math.round((width - taken) * (width < 96 && width >= 50 ? 0.46 : 0.5)), 4, 64);
  return { ...fixed, title, said: Math.max(0, width - taken - title) };
}

function badgesOf(row: Row, compact: boolean): string {
  const isLive = !STATUSES[row.status].archived;
  const statusSaysIt = row.stage === "verify" && row.verify === "running";
  return [
    isLive && row.runsOn && theme.dim(`@${cut(printableLine(row.runsOn), compact ? 6 : 12)}`),
    isLive && serverText(row, compact),
    row.verify && isLive && !statusSaysIt && verifyText(row.verify, compact),
    row.pr && prText(row.pr, row.prs.length - 1, compact),
    // At the right edge it stands in one column, whatever else the rows show.
    row.mode === "full" && isLive && alarm(screenWords().full),
  ]
    .filter(Boolean)
    .join(" ");
}

/** How long it has worked, or else how long it has waited. */
export function ageOf({ row, host }: Entry, now: number): number {
  if (!STATUSES[row.status].active) return Math.max(0, now - waitingSince(row));
  return host.live.reachable ? activeMsAt(row, now) : row.activeMs;
}

function statusCell({ entry, place }: SessionItem, columns: Columns): string {
  const { row, host } = entry;
  const text = statusText(entry, place);
  if (!host.live.reachable || row.landing || row.stage || row.takenOver) return text;
  if (row.status === "running" && row.progress)
    return `${text} ${progressBar(row.progress, clamp(STATUS_WIDTH - widthOf(text) - 1, 3, 5))}`;
  // Where the two share a column, a tick and the summary say more than "Completed" and a few letters.
  const { sign, tone } = statusOf(row);
  const isPlain = tone === "good" && saidOf(row) !== "";
  return isPlain && columns.status === 0 && columns.agent > 0 ? theme.good(sign) : text;
}

function saidCell(row: Row, status: string, width: number): string {
  const { text, tone } = summaryOf(row, true);
  const isQuiet = row.group === "done" || row.group === "working" || row.group === "stopped";
  const said = theme[tone === "bad" ? tone : isQuiet ? "dim" : "plain"](text);
  const room = width - widthOf(status);
  // A passed verify shrinks to its sign to make room for the summary. Other states are spelled out where they fit.
  const spelled = badgesOf(row, false);
  const wanted = row.verify === "passed" && !row.pr ? Math.max(LEAST_SAID, widthOf(text)) : 0;
  const badges = widthOf(spelled) + wanted < room ? spelled : badgesOf(row, true);
  const hasRoom = room - widthOf(badges) > FRAGMENT;
  return fit(spread(hasRoom ? status + said : status.trimEnd(), badges, width), width);
}

export function rowLine(item: SessionItem, width: number, state: RowState, now: number): string {
  const { entry, place, inRace, twig } = item;
  const { row } = entry;
  const { selected, focused, marked } = state;
  const age = formatAge(ageOf(entry, now));
  const key = [
    appearance(),
    entry.host.live.reachable,
    place,
    inRace,
    twig,
    width,
    age,
    selected,
    focused,
    marked,
  ].join();
  const kept = drawn.get(row);
  if (kept?.key === key) return kept.line;

  const columns = columnsFor(width);
  const isDone = row.group === "done";
  const quiet = (text: string): string => (isDone ? theme.dim(Bun.stripANSI(text)) : text);
  const title = inRace ? `${printableLine(row.agent)} ${modelOf(row)}` : printableLine(row.title);
  const status = quiet(statusCell(item, columns));
  // A status that is longer than its column takes the room from what was said.
  const lead = fit(status, Math.max(columns.status, widthOf(status))) + " ".repeat(GAP);
  const cells = [
    fit(theme.dim(twig) + (selected || row.unread ? theme.bold(title) : quiet(title)), columns.title),
    saidCell(row, lead, columns.said + (columns.status && columns.status + GAP)),
    fit(quiet(agentText(row.agent)), columns.agent),
    fitRight(quiet(diffText(row.diff)), columns.diff),
    theme.dim(fitRight(row.costUsd ? formatCost(row.costUsd) : "", columns.cost)),
    (row.group === "needs_you" ? theme.warning : theme.dim)(fitRight(age, columns.time)),
  ];
  const pointer = !selected ? " " : focused ? theme.accent("❯") : theme.accent("›");
  const gutter = `${pointer}${marked ? theme.special("*") : " "}${row.unread ? theme.accent("•") : " "} `;
  const text = gutter + cells.filter(Boolean).join(" ".repeat(GAP));
  const line = selected && focused ? theme.selected(text) : text;
  drawn.set(row, { key, line });
  return line;
}
