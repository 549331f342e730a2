import { formatDuration } from "../../../i18n/labels.ts";
import { previewWords } from "../../../i18n/tui/preview.ts";
import { STATUSES } from "../../../model/status.ts";
import { printableLine } from "../../../model/text.ts";
import { courseOf, figuresOf, hasForecast, modelOf, runsOnOf } from "../../../view/row.ts";
import type { App } from "../context.ts";
import type { RequestView } from "../dialogs/request.ts";
import type { Entry } from "../fleet/host.ts";
import { appKeys, listKeys } from "../keys.ts";
import { cut, widthOf } from "../lines.ts";
import { BORDER_WIDTH, boxed, joined } from "../pane.ts";
import { agentText, forecastLine, serverText, stateLines, statusText, verifyText } from "../row-text.ts";
import { link, styled, theme } from "../theme.ts";
import { heightOf, type LinesBand } from "../view.ts";
import { type Glance, Glances } from "./glance.ts";

export interface PreviewState {
  request: RequestView | undefined;
  focused: boolean;
  /** The list's letter keys work now. */
  onRow: boolean;
  /** No dialog or unsent text has the keys, so those of the next step would work. */
  advises: boolean;
}

const READING_MS = 1500;

function factLines({ row, host }: Entry, width: number, most: number): string[] {
  const { cost, size } = figuresOf({ ...row, activeMs: 0 }, 0);
  const branch = row.branch && `${host.name ? `${host.name}:` : ""}${row.branch}${row.base ? ` → ${row.base}` : ""}`;
  const parts = [
    `${agentText(row.agent)} ${theme.dim(modelOf(row))}`.trimEnd(),
    theme.dim(row.id),
    row.runsOn && theme.info(runsOnOf(row)),
    courseOf(row).text && styled(courseOf(row)),
    row.url ? link(row.url, theme.info(row.url)) : serverText(row),
    row.verify === "passed" && !STATUSES[row.status].archived && verifyText(row.verify),
    STATUSES[row.status].archived && theme.dim(size),
    row.activeMs >= 1000 && !STATUSES[row.status].active && theme.dim(formatDuration(row.activeMs)),
    row.costUsd !== null && row.costUsd > 0 && theme.dim(cost),
    theme.dim(printableLine(branch)),
  ];
  const lines: string[] = [];
  for (const part of parts.flatMap((one) => one || [])) {
    const longer = lines.length > 0 ? `${lines.at(-1)}${theme.dim(" · ")}${part}` : "";
    if (longer && widthOf(longer) <= width) lines[lines.length - 1] = longer;
    else if (lines.length < most) lines.push(cut(part, width));
  }
  return lines;
}

/** The next step where all is well. `stateLines` has it for a session that is stuck. */
function nextStep({ row }: Entry, { request, onRow, advises }: PreviewState): string {
  if (!advises) return "";
  const words = previewWords();
  const how = (action: "diff" | "merge" | "compare"): string => (onRow ? listKeys.nameOf(action) : `/${action}`);
  if (request) return words.toAnswer(onRow ? listKeys.nameOf("peek") : appKeys.nameOf("focus"));
  if (row.next === "merge") return words.toLand(how("diff"), how("merge"));
  if (row.next === "diff") return words.toReview(how("diff"));
  if (row.next === "compare") return words.toCompare(how("compare"));
  if (row.next === "send" && onRow) return words.toReply(listKeys.nameOf("peek"));
  return row.next === "send" || (row.unread && !row.next) ? words.toOpen(listKeys.nameOf("open")) : "";
}

/** The pane that always shows the selected session. */
export class Preview {
  readonly glances: Glances;
  /** It brings the Markdown parser, so it is loaded after the first frame. */
  #teller: typeof import("./story.ts") | "loading" | undefined;
  #reading: { entry: Entry; since: number } | undefined;
  #kept: { row: unknown; glance: Glance; key: string; lines: readonly string[] } | undefined;

  constructor(private readonly app: App) {
    this.glances = new Glances((withinMs) => (withinMs > 0 ? app.display.renderWithin(withinMs) : app.render()));
  }

  /** The height at which a request shows whole, up to `most`. */
  heightFor(request: RequestView, width: number, most: number): number {
    return Math.min(most, heightOf(request.layout(width - BORDER_WIDTH, most, true)) + 3);
  }

  layout(entry: Entry, width: number, height: number, state: PreviewState): LinesBand {
    const { row } = entry;
    const [inner, room] = [width - BORDER_WIDTH, height - 2];
    const facts = factLines(entry, inner, room >= 14 ? 2 : Number(room > (state.request ? 6 : 2)));
    this.#noteReading(entry, state.onRow);
    // The findings are listed below, in full.
    const showsCause = row.error?.code !== "reviewBlocks";
    const alerts = state.request
      ? []
      : [
          ...stateLines(this.app, entry, inner, Math.min(4, room - facts.length), { onRow: state.onRow, showsCause }),
          ...(hasForecast(row) ? [forecastLine(entry, inner)] : []),
        ];
    const top = [...facts, ...alerts, ...(room >= (state.request ? 16 : 12) ? [""] : [])].slice(0, room);
    const request = state.request?.layout(inner, room - top.length, state.focused) ?? [];
    const left = room - top.length - heightOf(request) - (request.length > 0 ? 1 : 0);
    const story = left >= (request.length > 0 ? 4 : 1) ? this.#story(entry, inner, left) : [];
    const content = joined([{ lines: top }, ...request, { lines: request.length > 0 ? ["", ...story] : story }]);
    return boxed(content, width, height, {
      title: theme.bold(printableLine(row.title)),
      aside: statusText(entry),
      foot: theme.bold(cut(nextStep(entry, state), width - 10)),
      focused: state.focused,
    });
  }

  #story(entry: Entry, width: number, height: number): readonly string[] {
    const { row } = entry;
    const glance = this.glances.of(entry);
    const teller = this.#teller;
    if (typeof teller !== "object") {
      if (!teller) this.app.attempt(this.#loadTeller());
      return [];
    }
    // A running command shows its time.
    const second = STATUSES[row.status].active && Math.floor(Date.now() / 1000);
    const key = `${width} ${height} ${teller.codeAppearance()} ${second}`;
    const kept = this.#kept;
    if (kept?.row === row && kept.glance === glance && kept.key === key) return kept.lines;
    this.#kept = { row, glance, key, lines: teller.storyLines(row, glance, width, height) };
    return this.#kept.lines;
  }

  async #loadTeller(): Promise<void> {
    this.#teller = "loading";
    this.#teller = await import("./story.ts");
    this.#teller.onGrammarLoaded(() => this.app.render());
  }

  /** A session that the pointer has rested on is read once the pointer leaves, so that its row does not move under it. */
  #noteReading(entry: Entry, onRow: boolean): void {
    const reading = this.#reading;
    if (reading?.entry === entry) return;
    if (reading && performance.now() - reading.since > READING_MS) this.app.markRead(reading.entry);
    this.#reading = onRow && entry.row.unread ? { entry, since: performance.now() } : undefined;
  }
}
