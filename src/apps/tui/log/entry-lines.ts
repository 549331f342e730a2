import { textOfEntry } from "../../../client/transcript.ts";
import { formatDuration } from "../../../i18n/labels.ts";
import { logWords } from "../../../i18n/tui/log.ts";
import type { DividerEntry, EntryContent, NoticeEntry, ToolEntry, UserEntry } from "../../../model/log.ts";
import { firstLine, printable, printableLine } from "../../../model/text.ts";
import { outputLinesOf } from "../../../view/output.ts";
import { diffLines } from "../code/diff.ts";
import { expandTabs, linkMarks, paintRows } from "../code/paint.ts";
import { logKeys } from "../keys.ts";
import { cut, rule, widthOf, withLinks, wrap } from "../lines.ts";
import { type Style, theme } from "../theme.ts";

type Foldable = UserEntry | ToolEntry | NoticeEntry;

const PREVIEW_LINES = 12;
const TAIL_LINES = 4;
const INDENT = "  ";

const TOOL_SIGNS: Record<ToolEntry["state"] | "waiting", [string, Style]> = {
  waiting: ["?", theme.warning],
  running: ["●", theme.accent],
  done: ["✓", theme.good],
  failed: ["✗", theme.bad],
  denied: ["⊘", theme.warning],
  cancelled: ["⊘", theme.dim],
};

const NOTICE_SIGNS: Record<NoticeEntry["level"], [string, Style]> = {
  info: ["·", theme.dim],
  warning: ["!", theme.warning],
  error: ["✗", theme.bad],
};

const linesOf = (text: string): string[] => text.replace(/\n$/, "").split("\n");
const isWhole = (entry: Foldable): boolean => entry.size <= entry.body.length;
const isDiff = (entry: Foldable): entry is ToolEntry & { isDiff: true } =>
  entry.kind === "tool" && entry.isDiff === true;
const hang = (first: string, lines: string[]): string[] => lines.map((line, at) => (at ? INDENT : first) + line);
const foldSign = (isOpen: boolean): string => (isOpen ? "▾" : "▸");

const outputRows = (text: string, width: number): string[] =>
  linesOf(printable(text.replace(/\r\n?/g, "\n"))).flatMap((raw) => {
    const line = expandTabs(raw);
    return paintRows(line, width, linkMarks(line));
  });

/** The call's own line names the file. */
const withoutFileHeader = (diff: string): string =>
  diff.includes("\n+++ ", diff.indexOf("\n@@"))
    ? diff
    : diff.replace(/^(?:[^-+@ ].*\n)*--- .*\n\+\+\+ .*\n(?:@@.*\n)?/, "");

/** What stands before a message's first word: that it has not been sent, and how many images it has. */
function marksOf({ state, images }: UserEntry): string {
  const words = logWords();
  const unsent = state === "sent" ? "" : `${theme.warning(`[${words[state]}]`)} `;
  return unsent + (images?.length ? `${theme.dim(`[${words.images(images.length)}]`)} ` : "");
}

/** A stretch of an entry's body. */
export function bodyLines(entry: Foldable, text: string, isStart: boolean, width: number): string[] {
  const room = width - INDENT.length;
  if (entry.kind === "user") {
    const style = entry.state === "sent" ? theme.bold : theme.dim;
    const lines = linesOf(printable(text)).flatMap((line, at) =>
      wrap((isStart && at === 0 ? marksOf(entry) : "") + style(withLinks(line)), room),
    );
    return hang(isStart ? theme.accent("❯ ") : INDENT, lines);
  }
  if (!text) return [];
  if (!isDiff(entry)) return outputRows(text, room - 2).map((row) => `${INDENT}${theme.dim("│")} ${row}`);
  const path = /^\+\+\+ (.*)/m.exec(entry.body)?.[1] ?? entry.title;
  return hang(INDENT, diffLines(isStart ? withoutFileHeader(text) : text, room, path));
}

/** Even while they are folded, messages and edits show their start, and a running command its last lines. */
function preview(entry: Foldable, width: number): { lines: string[]; hasMore: boolean } {
  if (entry.kind !== "user" && !isDiff(entry)) {
    const tail = outputLinesOf((entry.kind === "tool" && entry.tail) || "").slice(-TAIL_LINES);
    return { lines: tail.map((line) => theme.dim(cut(`${INDENT}│ ${line}`, width))), hasMore: entry.size > 0 };
  }
  const lines = bodyLines(entry, entry.body, true, width);
  const hasMore = !isWhole(entry) || lines.length > PREVIEW_LINES + 1;
  const more = INDENT + theme.dim(cut(logWords().more(logKeys.nameOf("toggle")), width - INDENT.length));
  return { lines: hasMore ? [...lines.slice(0, PREVIEW_LINES), more] : lines, hasMore };
}

function extent(entry: ToolEntry): string {
  if (!entry.size) return "";
  if (!isWhole(entry))
    return entry.size < 1e6 ? `${Math.round(entry.size / 1e3)} KB` : `${(entry.size / 1e6).toFixed(1)} MB`;
  const lines = linesOf(entry.body);
  if (!entry.isDiff) return logWords().lines(lines.length);
  const signed = (pattern: RegExp): number => lines.filter((line) => pattern.test(line)).length;
  return `+${signed(/^\+(?!\+\+ )/)} -${signed(/^-(?!-- )/)}`;
}

export interface Head {
  lines: string[];
  /** Whether opening it shows more. */
  folds: boolean;
}

/** How long a command has run, once that is worth a mention. */
export function runningTimeOf(entry: EntryContent & { at?: number }): string {
  const ms = entry.kind === "tool" && entry.state === "running" && entry.at ? Date.now() - entry.at : 0;
  return ms >= 1000 ? formatDuration(ms) : "";
}

function toolHead(entry: ToolEntry, isOpen: boolean, width: number, isAsking: boolean): Head {
  const state = isAsking && entry.state === "running" && !entry.tail ? "waiting" : entry.state;
  const [sign, style] = TOOL_SIGNS[state];
  const time = state === "running" ? runningTimeOf(entry) : "";
  const facts = [style(logWords().tool[state]), style(time), theme.dim(extent(entry))].filter(Boolean).join(" ");
  const label = entry.title.startsWith(entry.name) ? "" : cut(printableLine(entry.name), Math.floor(width / 3));
  const name = `${style(sign)} ${label && `${theme.bold(label)} `}`;
  const room = width - INDENT.length - widthOf(name) - (facts ? widthOf(facts) + 2 : 0);
  const title = printable(entry.title).trim();
  const short = cut(printableLine(firstLine(title, 1000)) + (title.includes("\n") ? " …" : ""), room);
  const { lines, hasMore } = preview(entry, width);
  const isCut = short !== title;
  const folds = hasMore || isCut;
  const line = `${folds ? theme.dim(foldSign(isOpen)) : " "} ${name}${isCut ? short : withLinks(short)}  ${facts}`;
  const whole = isOpen && isCut ? outputRows(title, width - 4).map((row) => `    ${row}`) : [];
  return { lines: [cut(line.trimEnd(), width), ...(isOpen ? whole : lines)], folds };
}

function userHead(entry: UserEntry, isOpen: boolean, width: number): Head {
  const { lines, hasMore } = preview(entry, width);
  return { lines: isOpen ? [] : lines, folds: hasMore };
}

function noticeHead(entry: NoticeEntry, isOpen: boolean, width: number): Head {
  const [sign, style] = NOTICE_SIGNS[entry.level];
  const folds = entry.size > 0;
  const text = `${folds ? `${foldSign(isOpen)} ` : ""}${withLinks(printable(textOfEntry(entry)))}`;
  return { lines: hang(style(`${sign} `), wrap(text, width - INDENT.length).map(style)), folds };
}

/** What an entry shows above its body, or in its place while it is folded. `isAsking`: a request holds the turn up. */
export function headOf(entry: Foldable | DividerEntry, isOpen: boolean, width: number, isAsking = false): Head {
  if (entry.kind === "tool") return toolHead(entry, isOpen, width, isAsking);
  if (entry.kind === "user") return userHead(entry, isOpen, width);
  if (entry.kind === "notice") return noticeHead(entry, isOpen, width);
  return { lines: [rule(width, printableLine(textOfEntry(entry)))], folds: false };
}
