import { matchesKey } from "@earendil-works/pi-tui/dist/keys.js";
import { logWords } from "../../../i18n/tui/log.ts";
import { characterOf, type Hint } from "../keymap.ts";
import { logKeys } from "../keys.ts";
import { cut, fit } from "../lines.ts";
import { type Direction, SearchBar } from "../scroll/search-bar.ts";
import { type ShownLine, type Spot, Viewport } from "../scroll/viewport.ts";
import { VirtualScroll } from "../scroll/virtual-scroll.ts";
import { theme } from "../theme.ts";
import type { Band, View } from "../view.ts";
import type { ViewContext } from "../view-context.ts";
import { headKey, LogDocument, seqOf, sliceKey } from "./document.ts";
import { Bodies, LogEntries } from "./entries.ts";
import { findInLog } from "./find.ts";

/** Who has the focus: an input with text in it, an empty input, or the log itself. */
export type Reach = "typing" | "empty" | "focused";

const EDITING_KEYS = ["up", "down", "home", "end", "ctrl+f"] as const;
/** Further than this, the distance to the latest is given in entries, which needs nothing laid out. */
const COUNTED = { entries: 20, lines: 500 };

function belongsToInput(data: string, reach: Reach): boolean {
  if (reach === "focused") return false;
  if (characterOf(data) !== undefined || matchesKey(data, "enter")) return true;
  return reach === "typing" && EDITING_KEYS.some((key) => matchesKey(data, key));
}

/** A session's log, over a line that holds the search or says how far the latest is. */
export class LogView implements View {
  readonly #document: LogDocument;
  readonly #viewport: Viewport;
  readonly #scroll: VirtualScroll;
  readonly #search: SearchBar;
  /** The entry that the keys expand and fold. */
  #chosen: number | null = null;
  #match: (Spot & { query: string }) | null = null;

  constructor(private readonly context: ViewContext) {
    this.#document = new LogDocument(new LogEntries(context), new Bodies(context));
    this.#viewport = new Viewport(this.#document, true);
    this.#search = new SearchBar((query, direction) => this.#find(query, direction), context);
    this.#scroll = new VirtualScroll(this.#viewport, {
      requestRender: () => context.render(),
      decorate: (line, width) => this.#decorate(line, width),
      click: (line) => this.#click(line),
    });
  }

  /** While the search is open, it takes every key. */
  get capturing(): boolean {
    return this.#search.isOpen;
  }

  toLatest(): void {
    this.#chosen = null;
    this.#viewport.toEnd();
  }

  layout(width: number, height: number, _focused: boolean): Band[] {
    const rows = height > 1 || this.capturing ? Math.max(0, height - 1) : height;
    const viewport = this.#viewport;
    viewport.sticky = !(this.capturing && this.#match);
    this.#document.isAsking = Boolean(this.context.row()?.pending);
    const shown = viewport.layOut(width, rows);
    const [top, bottom] = [shown[0], shown.at(-1)];
    if (top && bottom) this.#document.entries.keepAround(seqOf(top.key), seqOf(bottom.key));
    // A running command shows its time.
    if (this.context.row()?.status === "running") this.context.render(1000);
    const footer: Band = {
      lines: [this.capturing ? this.#search.render(width) : theme.accent(cut(this.#distance(), width))],
      onMouse: ({ type }) => {
        if (type !== "click" || this.capturing) return false;
        this.toLatest();
        return true;
      },
    };
    return [{ component: this.#scroll, height: rows }, ...(rows < height ? [footer] : [])];
  }

  handleKey(data: string, reach: Reach = "focused"): boolean {
    const action = logKeys.actionOf(data);
    if (this.capturing && action !== "pageUp" && action !== "pageDown") {
      this.#search.handleKey(data, () => void this.#search.step(-1));
      return true;
    }
    if (!action || belongsToInput(data, reach)) return false;
    const page = Math.max(1, this.#viewport.height - 2);
    const actions: Record<typeof action, () => unknown> = {
      pageUp: () => this.#scroll.scrollBy(-page),
      pageDown: () => this.#scroll.scrollBy(page),
      up: () => this.#scroll.scrollBy(-1),
      down: () => this.#scroll.scrollBy(1),
      oldest: () => this.#viewport.jumpTo({ key: headKey(1), line: 0 }),
      latest: () => this.toLatest(),
      toggle: () => this.#toggle(this.#chosenInView() ?? this.#foldingInView().at(-1)),
      previousCall: () => this.#choose(-1),
      nextCall: () => this.#choose(1),
      search: () => {
        this.#match = null;
        this.#search.open();
      },
    };
    actions[action]();
    return true;
  }

  hints(): Hint[] {
    if (this.capturing) return this.#search.hints();
    return logKeys.hints("toggle", "search", "previousCall", "pageUp", !this.#viewport.following && "latest");
  }

  dispose(): void {
    this.context.dispose();
  }

  #distance(): string {
    const bottom = this.#viewport.shown.at(-1);
    if (this.#viewport.following || !bottom) return "";
    const words = logWords();
    const key = logKeys.nameOf("latest");
    const entries = this.#document.entries.total - seqOf(bottom.key);
    const lines = entries > COUNTED.entries ? null : this.#viewport.linesBelow(COUNTED.lines);
    if (lines !== null) return lines ? words.linesBelow(lines, key) : "";
    return entries > 1 ? words.entriesBelow(entries, key) : words.farBelow(COUNTED.lines, key);
  }

  #decorate({ key, line, text }: ShownLine, width: number): string {
    if (this.capturing) return this.#search.mark(text, key === this.#match?.key && line === this.#match.line);
    if (this.#chosen === null || key !== headKey(this.#chosen)) return text;
    const first = this.#document.lines(key, width)?.findIndex(Boolean);
    return line === first ? theme.inverse(fit(text, width)) : text;
  }

  #click({ key }: ShownLine): boolean {
    const seq = seqOf(key);
    if (key !== headKey(seq) || !this.#document.folds(seq, this.#viewport.width)) return false;
    this.#toggle(seq);
    return true;
  }

  #foldingInView(): number[] {
    const { shown, width } = this.#viewport;
    return [...new Set(shown.map(({ key }) => seqOf(key)))].filter((seq) => this.#document.folds(seq, width));
  }

  #chosenInView(): number | undefined {
    return this.#foldingInView().find((seq) => seq === this.#chosen);
  }

  /** The entry's first line stays where it is, unless it has to rise for the body to show. */
  #toggle(seq: number | undefined): void {
    if (seq === undefined) return;
    const { shown, width, height } = this.#viewport;
    const key = headKey(seq);
    const opens = !this.#document.isOpen(seq);
    this.#document.setOpen(seq, opens);
    const size = (block: number): number => this.#document.lines(block, width)?.length ?? height;
    const needed = opens ? size(key) + size(sliceKey(seq, 0, 0)) : 0;
    const row = shown.findIndex((line) => line.key === key);
    this.#viewport.jumpTo({ key, line: 0 }, Math.max(0, Math.min(row, height - needed)));
  }

  async #choose(direction: Direction): Promise<void> {
    const { entries } = this.#document;
    const { shown, width } = this.#viewport;
    const chosen = this.#chosenInView();
    const edge = shown.at(direction > 0 ? 0 : -1);
    if (!edge) return;
    const start = chosen === undefined ? seqOf(edge.key) : chosen + direction;
    for (let seq = start; entries.get(seq) ?? (await entries.fetch(seq)); seq += direction) {
      if (!this.#document.folds(seq, width)) continue;
      this.#chosen = seq;
      this.#viewport.reveal(headKey(seq));
      this.#viewport.layOut(width, this.#viewport.height);
      this.context.render();
      return;
    }
  }

  async #find(query: string, direction: Direction): Promise<boolean> {
    const { shown, width, height } = this.#viewport;
    const edge = shown.at(direction > 0 ? 0 : -1);
    if (!edge) return false;
    const from = this.#match?.query === query ? this.#match : { key: edge.key, line: edge.line - direction };
    const spot = await findInLog(this.context, this.#document, { query, direction, from, width });
    if (!spot || !this.capturing) return false;
    this.#match = { ...spot, query };
    this.#viewport.jumpTo(spot, Math.floor(height / 3));
    return true;
  }
}
