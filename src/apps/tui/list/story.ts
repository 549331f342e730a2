import { handsOnWords } from "../../../i18n/hands-on.ts";
import { previewWords } from "../../../i18n/tui/preview.ts";
import { viewWords } from "../../../i18n/view.ts";
import type { LogEntry } from "../../../model/log.ts";
import type { Row } from "../../../model/row.ts";
import { STATUSES } from "../../../model/status.ts";
import { firstLine, printableLine } from "../../../model/text.ts";
import { failingPartOf, outputLinesOf } from "../../../view/output.ts";
import { commentPlaceOf, findingMarkOf, shownPath } from "../../../view/results.ts";
import { codeAppearance } from "../code/highlight.ts";
import { cut, widthOf, wrap } from "../lines.ts";
import { headOf, runningTimeOf } from "../log/entry-lines.ts";
import { markdownLines } from "../log/markdown.ts";
import { beside } from "../pane.ts";
import { fileRow } from "../review/file-lines.ts";
import { patchStartLines } from "../review/patch-start.ts";
import { diffText, planLines, prLine, progressBar } from "../row-text.ts";
import { styled, theme } from "../theme.ts";
import type { Glance } from "./glance.ts";

/** A part of the preview. `lines` is given the height that it gets, which is at most `size`. */
interface Section {
  title: string;
  size: number;
  lines(height: number): string[];
}

/** From this width on, the files stand beside what the agent says. */
const TWO_COLUMNS = 100;
/** From this width on, the diff stands beside all the rest. */
const DIFF_BESIDE = 150;
const GAP = 3;
const LEAST_FOR_TITLES = 7;
const LEAST_FOR_PATCH = 5;
/** What the agent says may take more. */
const MOST_FOR_AN_ENTRY = 5;
const FILES_WIDTH = 64;
const FAILURE_LINES = 24;
const SERVER_LINES = 10;

const heading = (title: string, aside = ""): string => `${theme.bold(title)}${aside && `  ${aside}`}`;

/** Shows the start of the lines, and how many more there are. */
function fromStart(title: string, lines: string[], size = lines.length): Section {
  const more = (shown: number): string => theme.dim(previewWords().more(size - shown));
  return {
    title,
    size,
    lines(height) {
      if (size <= height) return lines;
      return [...lines.slice(0, height - 1), height < 3 ? `${lines[height - 1]} …` : more(height - 1)];
    },
  };
}

const drawn = new WeakMap<LogEntry, { key: string; lines: string[] }>();

function entryLines(entry: LogEntry, width: number): string[] {
  if (entry.kind === "thinking") return [];
  const key = `${width} ${codeAppearance()} ${runningTimeOf(entry)}`;
  const kept = drawn.get(entry);
  if (kept?.key === key) return kept.lines;
  const lines =
    "text" in entry
      ? markdownLines(entry.fence ? `${entry.fence}\n${entry.text}` : entry.text, width)
      : headOf(entry, false, width).lines.slice(0, entry.kind === "tool" ? MOST_FOR_AN_ENTRY : undefined);
  while (lines.length > 0 && !Bun.stripANSI(lines.at(-1) ?? "").trim()) lines.pop();
  drawn.set(entry, { key, lines });
  return lines;
}

/** The preview already has the call that waits for permission, the messages behind a turn, and the row's fault or note. */
function isShownAbove(entry: LogEntry, { queued, pending, error, note }: Row): boolean {
  if (entry.kind === "user") return queued.some(({ seq }) => seq === entry.seq);
  if (entry.kind === "tool") return entry.state === "running" && pending !== null;
  return entry.kind === "notice" && [error, note].some((shown) => Bun.deepEquals(shown, entry.notice));
}

/** The log is read when the row changes, and the row does not change when the agent takes the turn's message. */
const asSent = (entry: LogEntry, { status }: Row): LogEntry =>
  entry.kind === "user" && entry.state === "queued" && status === "running" ? { ...entry, state: "sent" } : entry;

/** What fits of an entry: the end of what the agent says, and the start of anything else. */
function fitting(entry: LogEntry, width: number, room: number): string[] {
  const lines = entryLines(entry, width);
  if ("text" in entry) return lines.slice(-room);
  const height = Math.min(room, MOST_FOR_AN_ENTRY);
  if (lines.length <= height) return lines;
  // A command's own line, which has its time, stays above what fits of its output.
  if (entry.kind === "tool") return lines.toSpliced(1, lines.length - height);
  return [...lines.slice(0, height - 1), cut(`${lines[height - 1]} …`, width)];
}

/** The end of the log. Only as many entries are drawn as can show. */
function latest(entries: LogEntry[], width: number, most: number): Section {
  const lines = (height: number): string[] => {
    const end: string[] = [];
    for (const entry of entries.toReversed())
      if (end.length < height) end.unshift(...fitting(entry, width, height - end.length));
    return end;
  };
  return { title: heading(previewWords().latest), size: lines(most).length, lines };
}

/** The agent's last message of a turn that ended well, and otherwise what it is doing or did last. */
function said(row: Row, { entries }: Glance, width: number, height: number): Section {
  const last = entries.findLastIndex(({ kind }) => kind === "assistant" || kind === "user");
  const hasEnded = !STATUSES[row.status].busy && !STATUSES[row.status].resumable && !row.pending;
  if (!hasEnded || entries[last]?.kind !== "assistant")
    return latest(
      entries.filter((entry) => !isShownAbove(entry, row)).map((entry) => asSent(entry, row)),
      width,
      height,
    );
  const first = entries.findLastIndex((entry, at) => at <= last && !("continued" in entry && entry.continued));
  const lines = entries.slice(Math.max(0, first), last + 1).flatMap((entry) => entryLines(entry, width));
  // A closing question is what the user has to see.
  if (row.group === "needs_you" && row.next === "send")
    return { title: heading(previewWords().asks), size: lines.length, lines: (height) => lines.slice(-height) };
  const dense = lines.length > height / 2 ? lines.filter((line) => Bun.stripANSI(line).trim()) : lines;
  return fromStart(heading(previewWords().said), dense);
}

/** The lines of a failed `verify` that say what failed. */
function failure(output: string, width: number, most: number): Section {
  return {
    title: theme.bad(heading(previewWords().verifyFailed)),
    size: failingPartOf(output, Math.min(most, FAILURE_LINES)).length,
    lines: (height) => failingPartOf(output, height).map((line) => cut(`${theme.bad("│")} ${line}`, width)),
  };
}

function server({ run }: Row, { output }: Glance, width: number): Section {
  const lines = run ? outputLinesOf(output).slice(-SERVER_LINES) : [];
  return {
    title: (run === "failed" ? theme.bad : theme.plain)(heading(handsOnWords().output)),
    size: lines.length,
    lines: (height) => lines.slice(-height).map((line) => cut(`${theme.dim("│")} ${line}`, width)),
  };
}

function findings({ comments }: Glance, width: number): Section {
  const lines = comments.flatMap((comment) => {
    const place = theme.warning(`✎ ${commentPlaceOf(comment.path, comment)}`);
    const parts = [place, styled(findingMarkOf(comment))];
    const text = printableLine(firstLine(comment.text, 300));
    return wrap(`${parts.filter(Boolean).join(" ")}: ${text}`, width).slice(0, 3);
  });
  return fromStart(heading(previewWords().comments, theme.dim(String(comments.length))), lines);
}

function files({ diff }: Row, glance: Glance, width: number, most: number): Section {
  const shown = glance.changes.files.slice(0, most);
  const longest = Math.max(0, ...shown.map(({ path }) => widthOf(path)));
  const lines = shown.map((file) => fileRow(file, 0, Math.min(width, FILES_WIDTH, longest + 16)));
  return fromStart(
    heading(viewWords().files(glance.changes.files.length), diffText(diff)),
    lines,
    glance.changes.files.length,
  );
}

function steps({ plan, progress }: Row, width: number): Section {
  const figures = progress ? `${progressBar(progress, 10)} ${theme.dim(`${progress.done}/${progress.total}`)}` : "";
  const isOpen = progress !== null && progress.done < progress.total;
  return {
    title: heading(previewWords().steps, figures),
    size: isOpen ? plan.length : 0,
    lines: (height) => planLines(plan, width, height),
  };
}

function pullRequests({ prs }: Row, width: number): Section {
  const lines = prs.flatMap((pr) => (pr.problem ? wrap(prLine(pr), width) : cut(prLine(pr), width)));
  return fromStart(heading(previewWords().pullRequests), lines);
}

/** Shares the height out: each section in turn gets its title and a line, and then one more line at a time. */
function stacked(all: Section[], height: number, titled = true): string[] {
  const wanted = all.filter(({ size }) => size > 0);
  const gap = titled && height >= 4 * wanted.length ? 1 : 0;
  const least = 1 + Number(titled) + gap;
  const sections = wanted.slice(0, Math.floor((height + gap) / least));
  const heights = sections.map(() => 1);
  let spare = height - sections.length * least + gap;
  for (let before = -1; spare > 0 && spare !== before; ) {
    before = spare;
    for (const [at, { size }] of sections.entries()) {
      const had = heights[at] ?? 0;
      if (spare === 0 || had >= size) continue;
      heights[at] = had + 1;
      spare--;
    }
  }
  return sections.flatMap(({ title, lines }, at) => [
    ...(at && gap ? [""] : []),
    ...(titled ? [title] : []),
    ...lines(heights[at] ?? 1),
  ]);
}

/** The files on one line, for a preview of a few. */
function fileNames({ diff }: Row, { changes: { files } }: Glance, width: number): Section {
  const names = files.slice(0, 20).map(({ path }) => shownPath(path.slice(path.lastIndexOf("/") + 1)));
  const line = `${heading(viewWords().files(files.length), diffText(diff))}  ${theme.dim(names.join(", "))}`;
  return fromStart("", files.length > 0 ? [cut(line, width)] : []);
}

/** Adds the start of the diff, if there is room left for it. */
function withPatch(lines: readonly string[], { changes }: Glance, width: number, height: number): readonly string[] {
  const above = lines.length > 0 ? [...lines, ""] : [];
  const spare = height - above.length;
  return spare >= LEAST_FOR_PATCH ? [...above, ...patchStartLines(changes, width, spare)] : lines;
}

/** All that the preview tells under the session's facts. */
export function storyLines(row: Row, glance: Glance, width: number, height: number): readonly string[] {
  const account = (room: number): Section[] => [
    failure(row.verify === "failed" ? glance.failure : "", room, height),
    findings(glance, room),
    said(row, glance, room, height),
  ];
  const work = (room: number): Section[] => [
    steps(row, room),
    files(row, glance, room, height),
    pullRequests(row, room),
    server(row, glance, room),
  ];
  const isTitled = height >= LEAST_FOR_TITLES;
  if (width >= DIFF_BESIDE && isTitled && glance.changes.patches.length > 0) {
    const left = Math.floor(width * 0.45);
    const lines = stacked([...account(left - GAP), ...work(left - GAP)], height);
    return beside({ lines }, left, { lines: withPatch([], glance, width - left, height) }).lines;
  }
  const side = Math.floor(width * 0.36);
  const right = width >= TWO_COLUMNS && height >= 3 ? stacked(work(side), height) : [];
  if (right.length > 0) {
    const lines = stacked(account(width - side - GAP), height, isTitled);
    return withPatch(beside({ lines }, width - side, { lines: right }).lines, glance, width, height);
  }
  const brief = (): Section[] => [fileNames(row, glance, width), pullRequests(row, width), server(row, glance, width)];
  return withPatch(
    stacked([...account(width), ...(isTitled ? work(width) : brief())], height, isTitled),
    glance,
    width,
    height,
  );
}

export { codeAppearance, onGrammarLoaded } from "../code/highlight.ts";
