import { formatCost, labels } from "../../../i18n/labels.ts";
import { screenWords } from "../../../i18n/tui/screens.ts";
import type { Group } from "../../../model/status.ts";
import { printableLine } from "../../../model/text.ts";
import type { Tone } from "../../../view/text.ts";
import type { App } from "../context.ts";
import type { Entry } from "../fleet/host.ts";
import { listKeys } from "../keys.ts";
import { clamp, cut, joinFitting, rule, topShowing, wrap } from "../lines.ts";
import type { Border } from "../pane.ts";
import { forecastLine, progressBar } from "../row-text.ts";
import { appearance, theme } from "../theme.ts";
import type { LinesBand } from "../view.ts";
import { ageOf, rowLine } from "./columns.ts";
import { placeName } from "./header.ts";
import { arrange, type Item } from "./order.ts";
import { welcomeLines } from "./welcome.ts";

interface Arrangement {
  key: string;
  items: Item[];
  entries: Entry[];
  lineOf: Map<Entry, number>;
}

const GROUP_TONES: Record<Group, Tone> = {
  needs_you: "warning",
  working: "accent",
  ready: "good",
  stopped: "dim",
  done: "dim",
};

/** The rows of the list: their order, the selection, the marks, and the part of them that is on the screen. */
export class Rows {
  query = "";
  readonly #marks = new Set<Entry>();
  #arrangement: Arrangement | undefined;
  #selected: Entry | undefined;
  /** Where the selection was, for when its session leaves the list. */
  #position = 0;
  #top = 0;
  #height = 1;
  #followsSelection = true;
  #showsDone = false;

  constructor(
    private readonly app: App,
    private readonly onClick: (entry: Entry, count: number) => void,
  ) {}

  get entries(): Entry[] {
    return this.#arranged.entries;
  }

  get selected(): Entry | undefined {
    const { entries, lineOf } = this.#arranged;
    if (!this.#selected || !lineOf.has(this.#selected))
      this.#selected = entries[Math.min(this.#position, entries.length - 1)];
    return this.#selected;
  }

  /** In the order in which they were marked. */
  get marked(): Entry[] {
    return [...this.#marks].filter((entry) => this.#arranged.lineOf.has(entry));
  }

  /** Room for every row. It allows for headings that may come, so that the pane holds still while rows change groups. */
  get wantedHeight(): number {
    const { items, entries } = this.#arranged;
    const groups = Math.min(entries.length, 4);
    return Math.max(items.length, entries.length + (this.#isSpaced ? 2 * groups - 1 : groups));
  }

  get #isSpaced(): boolean {
    return this.app.display.terminal.rows >= 30;
  }

  get #arranged(): Arrangement {
    const { fleet } = this.app;
    const options = { byRepository: fleet.showsAll, spaced: this.#isSpaced };
    const key = `${appearance()} ${options.byRepository} ${options.spaced} ${this.query}`;
    if (this.#arrangement?.key === key) return this.#arrangement;
    const all = fleet.entries;
    const folded = this.#showsDone || this.query ? undefined : { selected: this.#selected };
    const items = arrange(all, fleet.older.count, this.query, { ...options, folded });
    const lineOf = new Map<Entry, number>();
    for (const [line, item] of items.entries()) if (item.kind === "session") lineOf.set(item.entry, line);
    this.#arrangement = { key, items, entries: [...lineOf.keys()], lineOf };
    return this.#arrangement;
  }

  reorder(): void {
    const position = this.#selected && this.#arrangement?.entries.indexOf(this.#selected);
    if (position !== undefined && position >= 0) this.#position = position;
    this.#arrangement = undefined;
  }

  /** Drops a filter that hides it. */
  select(entry: Entry | undefined): void {
    const isHidden = entry && !this.#arranged.lineOf.has(entry);
    this.#selected = entry;
    if (isHidden) {
      this.query = "";
      this.#arrangement = undefined;
    }
    this.#followsSelection = true;
  }

  /** Moving past the end unfolds Done. */
  move(by: number): void {
    const isAtEnd = this.selected === this.entries.at(-1);
    if (by > 0 && isAtEnd && this.#arranged.items.at(-1)?.kind === "folded") this.toggleDone();
    const { entries, selected } = this;
    if (selected) this.select(entries[clamp(entries.indexOf(selected) + by, 0, entries.length - 1)]);
  }

  toEdge(direction: 1 | -1): void {
    this.move(direction * Number.POSITIVE_INFINITY);
  }

  toggleDone(): void {
    this.#showsDone = !this.#showsDone;
    this.reorder();
  }

  page(direction: 1 | -1): void {
    this.move(direction * Math.max(1, this.#height - 2));
  }

  toggleMarkAndMove(): void {
    const { selected } = this;
    if (selected && !this.#marks.delete(selected)) this.#marks.add(selected);
    this.move(1);
  }

  clearMarks(): void {
    this.#marks.clear();
  }

  layout(width: number, height: number, focused: boolean): LinesBand {
    const { items, lineOf } = this.#arranged;
    const { selected } = this;
    if (this.query) this.app.fleet.wantHistory();
    if (!selected) return { lines: this.#emptyLines(width, height), height };
    this.#height = height;
    if (this.#followsSelection) {
      const line = lineOf.get(selected) ?? 0;
      // Its headings and its forecast come into view with it, where there is room.
      for (const wanted of [line + 1, line - 2, line]) this.#top = topShowing(wanted, this.#top, height, items.length);
    }
    this.#top = clamp(this.#top, 0, items.length - height);
    const shown = items.slice(this.#top, this.#top + height);
    if (shown.at(-1)?.kind === "older") this.app.fleet.wantHistory();
    const sessions = shown.filter((item) => item.kind === "session");
    const now = Date.now();
    // An age counts seconds for its first minute only, but a running command's time in the preview goes on.
    const ticks = sessions.some(({ entry }) => ageOf(entry, now) < 60_000) || selected.row.status === "running";
    this.app.display.renderWithin(ticks ? 1000 : 20_000);
    const lines = shown.map((item) => {
      if (item.kind !== "session") return this.#headingLine(item, width);
      const isSelected = item.entry === selected;
      const state = { selected: isSelected, focused: isSelected && focused, marked: this.#marks.has(item.entry) };
      return rowLine(item, width, state, now);
    });
    return {
      lines,
      height,
      onMouse: ({ type, y, wheelDelta = 0, clickCount = 1 }) => {
        const item = shown[y];
        if (type === "click" && item && "entry" in item) this.onClick(item.entry, clickCount);
        else if (type === "click" && (item?.kind === "folded" || (item?.kind === "group" && item.group === "done")))
          this.toggleDone();
        else if (type !== "wheel") return false;
        this.#followsSelection = type !== "wheel";
        this.#top += wheelDelta;
        return true;
      },
    };
  }

  /** For the pane's border. The counts stay in sight however far the list is scrolled. */
  labels(): Omit<Border, "focused"> {
    const { items } = this.#arranged;
    const tally = (["needs_you", "working", "ready"] as const).flatMap((group) => {
      const count = items.reduce(
        (sum, item) => sum + (item.kind === "group" && item.group === group ? item.count : 0),
        0,
      );
      return count ? theme[GROUP_TONES[group]](screenWords().tally[group](count)) : [];
    });
    const aside = items.length > this.#height ? tally.join(theme.dim(" · ")) : "";
    return { title: theme.bold(screenWords().sessionsTitle), aside, foot: theme.dim(this.#place()) };
  }

  /** Where the selection is, when not all rows fit. */
  #place(): string {
    const { items, entries } = this.#arranged;
    const { selected } = this;
    const total = this.query ? entries.length : this.app.fleet.entries.length + this.app.fleet.older.count;
    return selected && items.length > this.#height ? `${entries.indexOf(selected) + 1}/${total}` : "";
  }

  #emptyLines(width: number, height: number): string[] {
    if (!this.app.fleet.home.live.loaded) return [];
    return this.query ? wrap(screenWords().noMatch, width).slice(0, height) : welcomeLines(width, height);
  }

  #headingLine(item: Exclude<Item, { kind: "session" }>, width: number): string {
    switch (item.kind) {
      case "gap":
        return "";
      case "repository":
        return rule(width, theme.bold(placeName(this.app, item.host, item.repo)));
      case "group": {
        const style = theme[GROUP_TONES[item.group]];
        return cut(`${style(theme.bold(labels().group[item.group]))} ${theme.dim(String(item.count))}`, width);
      }
      case "race":
        return cut(`    ${theme.special(screenWords().race(printableLine(item.title)))}`, width);
      case "plan": {
        const { title, done, total, costUsd } = item.plan;
        const name = theme.special(screenWords().planNamed(cut(printableLine(title), width >> 1)));
        const figures = joinFitting([`${done}/${total}`, costUsd ? formatCost(costUsd) : ""], width);
        return cut(`    ${name}  ${progressBar(item.plan, 10)} ${theme.dim(figures)}`, width);
      }
      case "folded":
        return cut(theme.dim(`    ▸ ${screenWords().folded(item.count, listKeys.nameOf("fold"))}`), width);
      case "older":
        return cut(theme.dim(`    … ${screenWords().sessions(item.count)}`), width);
      case "forecast":
        return `    ${forecastLine(item.entry, width - 4)}`;
    }
  }
}
