import { describe } from "../../../i18n/describe.ts";
import { noticeOf } from "../../../i18n/errors.ts";
import { pipelineWords } from "../../../i18n/pipeline.ts";
import { compareWords } from "../../../i18n/tui/compare.ts";
import { viewWords } from "../../../i18n/view.ts";
import type { Notice } from "../../../model/notice.ts";
import type { Row } from "../../../model/row.ts";
import { STATUSES } from "../../../model/status.ts";
import { clip, printable, printableLine } from "../../../model/text.ts";
import type { Racer } from "../../../protocol/races.ts";
import { standingOf, verdictOf } from "../../../view/race.ts";
import { figuresOf, modelOf, statusOf, verifyOf } from "../../../view/row.ts";
import { codeAppearance } from "../code/highlight.ts";
import type { App } from "../context.ts";
import type { Entry } from "../fleet/host.ts";
import type { Hint } from "../keymap.ts";
import { compareKeys } from "../keys.ts";
import { clamp, fit, rule, spread, topShowing, widthOf, wrap } from "../lines.ts";
import { markdownLines } from "../log/markdown.ts";
import { counts, cutPath } from "../review/file-lines.ts";
import { NO_CHANGES, type PatchStart, patchStartLines, readPatchStart } from "../review/patch-start.ts";
import { listBlocks, Viewport } from "../scroll/viewport.ts";
import { VirtualScroll } from "../scroll/virtual-scroll.ts";
import { agentColour, styled, theme } from "../theme.ts";
import type { Band, MouseHandler, Screen } from "../view.ts";
import { progressOf, ViewContext } from "../view-context.ts";

const NARROWEST_COLUMN = 20;
const NARROWEST_DIFF = 32;
const BORDER = " │ ";

const MOST_FILES = 10;
const LONGEST_MESSAGE = 8000;

type Fact = keyof ReturnType<typeof compareWords>["rows"];

function factsOf(row: Row): Record<Fact, string> {
  const words = compareWords();
  const { time, tokens, cost } = figuresOf(row, Date.now());
  const verify = row.verify && verifyOf(row.verify);
  return {
    status: styled(statusOf(row)),
    verify: verify ? theme[verify.tone](`${verify.sign} ${verify.text}`) : theme.dim(words.notRun),
    diff: row.diff?.files ? `${viewWords().files(row.diff.files)} ${counts(row.diff)}` : theme.dim(words.noChanges),
    time,
    tokens: tokens || theme.dim(words.unknown),
    cost: cost || theme.dim(words.unknown),
  };
}

function fileLines({ files }: Racer, width: number): string[] {
  const shown = files.length > MOST_FILES + 1 ? files.slice(0, MOST_FILES) : files;
  const more = shown.length < files.length ? [theme.dim(compareWords().moreFiles(files.length - shown.length))] : [];
  return [...shown.map((path) => cutPath(path, width)), ...more];
}

function messageLines({ row, finalMessage }: Racer, width: number): string[] {
  const more = finalMessage.length > LONGEST_MESSAGE && compareWords().moreMessage(compareKeys.nameOf("open"));
  return [
    ...(row.error ? wrap(printable(describe(row.error)), width).map(theme.bad) : []),
    ...markdownLines(clip(finalMessage, LONGEST_MESSAGE), width),
    ...(more ? wrap(more, width).map(theme.dim) : []),
  ];
}

/** The sessions of a race in columns. Where not all fit, those around the chosen one show. */
export class CompareScreen implements Screen {
  readonly scope = "compare";
  private readonly context: ViewContext;
  #racers: Racer[] = [];
  #changes = new Map<string, PatchStart>();
  #problem: Notice | null = null;
  #chosen: string;
  /** The first racer that shows, and the columns' measures. */
  #grid = { first: 0, label: 0, column: 1 };
  #lines: string[] = [];
  #texts: { of: Racer[]; look: string; lines: string[] } | undefined;
  readonly #viewport = new Viewport(
    listBlocks(
      () => 1,
      () => this.#lines,
    ),
  );
  readonly #scroll: VirtualScroll;

  constructor(
    app: App,
    readonly entry: Entry,
  ) {
    const context = new ViewContext(app, entry);
    this.context = context;
    this.#chosen = context.id;
    this.#scroll = new VirtualScroll(this.#viewport, {
      requestRender: () => context.render(),
      click: (_line, { x }) => this.#chooseAt(x),
    });
    const progress = (): string => this.#racers.map((racer) => progressOf(this.#rowOf(racer))).join();
    context.follow(progress, () => this.#read());
  }

  layout(width: number, height: number): Band[] {
    const words = compareWords();
    const title = theme.bold(`${words.title}: ${printableLine(this.context.row()?.title ?? "")}`);
    if (this.#racers.length === 0) {
      const text = this.#problem ? printable(describe(this.#problem)) : words.reading;
      return [{ lines: [fit(title, width), ...wrap(text, width)].slice(0, height), height }];
    }
    const label = Math.max(...Object.values(words.rows).map(widthOf));
    const all = this.#racers.length;
    const count = clamp(Math.floor((width - label) / (NARROWEST_COLUMN + BORDER.length)), 1, all);
    const first = topShowing(this.#index, this.#grid.first, count, all);
    this.#grid = { first, label, column: Math.max(1, Math.floor((width - label) / count) - BORDER.length) };
    const shown = this.#racers.slice(first, first + count);
    const factLines = Object.entries(words.rows).flatMap(([fact, name]) =>
      this.#across(name, shown, (racer) => [factsOf(this.#rowOf(racer))[fact as Fact]]),
    );
    this.#lines = [...factLines, ...this.#textLines(shown, width)];
    const position = count < all ? `‹ ${this.#index + 1}/${all} ›` : "";
    const names = this.#across("", shown, (racer) => [this.#name(racer)]);
    const onMouse: MouseHandler = ({ type, x }) => type === "click" && this.#chooseAt(x);
    const body = { component: this.#scroll, height: Math.max(0, height - 2) };
    return [{ lines: [spread(title, position, width), ...names], onMouse }, body];
  }

  handleKey(data: string): boolean {
    const action = compareKeys.actionOf(data);
    if (!action) return false;
    const page = Math.max(1, this.#viewport.height - 2);
    const actions: Record<typeof action, () => unknown> = {
      next: () => this.#choose(this.#index + 1),
      previous: () => this.#choose(this.#index - 1),
      up: () => this.#scroll.scrollBy(-1),
      down: () => this.#scroll.scrollBy(1),
      pageUp: () => this.#scroll.scrollBy(-page),
      pageDown: () => this.#scroll.scrollBy(page),
      diff: () => this.context.command("diff", this.#chosen),
      open: () => this.context.openSession(this.#chosen),
      pick: () => this.#pick().catch((error) => this.context.app.fail(error)),
      judge: () => this.context.app.letters.ifAlone(data, () => this.context.app.attempt(this.#judge())),
      close: () => this.context.app.leave(this),
    };
    actions[action]();
    return true;
  }

  hints(): Hint[] {
    return compareKeys.hints("diff", "pick", "next", "close", "judge", "open", "down");
  }

  dispose(): void {
    this.context.dispose();
  }

  get #index(): number {
    return this.#racers.findIndex(({ row }) => row.id === this.#chosen);
  }

  #rowOf({ row }: Racer): Row {
    return this.context.row(row.id) ?? row;
  }

  async #read(): Promise<void> {
    try {
      const { link } = this.context;
      const racers = await link.call("race.compare", { id: this.#chosen });
      // A racer that has no workspace yet has no diff to show.
      const read = async ({ row: { id } }: Racer) =>
        [id, await readPatchStart(link, id).catch(() => NO_CHANGES)] as const;
      this.#changes = new Map(await Promise.all(racers.map(read)));
      this.#racers = racers;
      if (this.#index < 0) this.#choose(0);
    } catch (error) {
      this.#racers = [];
      this.#problem = noticeOf(error);
    }
    this.context.render();
  }

  async #judge(): Promise<void> {
    const judging = this.context.link.call("race.judge", { id: this.#chosen });
    this.#racers = await this.context.app.flashes.during(pipelineWords().judging, judging);
  }

  #choose(index: number): void {
    this.#chosen = this.#racers[index]?.row.id ?? this.#chosen;
  }

  #chooseAt(x: number): boolean {
    const { first, label, column } = this.#grid;
    this.#choose(first + Math.floor(Math.max(0, x - label) / (column + BORDER.length)));
    return true;
  }

  /** Once the race is decided, what is left to do is with its winner. */
  async #pick(): Promise<void> {
    const id = this.#chosen;
    await this.context.command("pick", id);
    const row = await this.context.link.call("session.get", { id });
    if (row.race === null && !STATUSES[row.status].archived) this.context.openSession(id);
  }

  #name(racer: Racer): string {
    const row = this.#rowOf(racer);
    const { id, agent } = row;
    // A verdict names the racers by their ids.
    const isNamed = racer.verdict !== null || racer.sameAs.length > 0;
    const name = printableLine([isNamed && id, agent, modelOf(row)].filter(Boolean).join(" · "));
    return id === this.#chosen
      ? theme.accent(theme.inverse(fit(`❯ ${name}`, this.#grid.column)))
      : agentColour(agent)(theme.bold(name));
  }

  /** One row of the table, with a cell for each racer. */
  #across(name: string, racers: Racer[], cellOf: (racer: Racer) => string[]): string[] {
    const cells = racers.map(cellOf);
    const { label, column } = this.#grid;
    return Array.from(
      { length: Math.max(1, ...cells.map((lines) => lines.length)) },
      (_, at) =>
        theme.dim(fit(at ? "" : name, label)) +
        cells.map((lines) => theme.dim(BORDER) + fit(lines[at] ?? "", column)).join(""),
    );
  }

  #textLines(shown: Racer[], width: number): string[] {
    const { first, column } = this.#grid;
    const look = `${first} ${width} ${codeAppearance()}`;
    if (this.#texts?.of !== this.#racers || this.#texts.look !== look) {
      const words = compareWords();
      const standing = (racer: Racer): string[] =>
        standingOf(racer).flatMap(({ text, tone }) => wrap(text, column).map(theme[tone]));
      const patch = ({ row }: Racer): string[] => patchStartLines(this.#changes.get(row.id) ?? NO_CHANGES, column);
      const verdict = verdictOf(this.#racers);
      const lines = [
        ...(shown.some((racer) => standingOf(racer).length > 0) ? this.#across("", shown, standing) : []),
        ...(verdict ? [rule(width, pipelineWords().verdictTitle), ...wrap(verdict, width)] : []),
        rule(width, words.filesTitle),
        ...this.#across("", shown, (racer) => fileLines(racer, column)),
        rule(width, words.messageTitle),
        ...this.#across("", shown, (racer) => messageLines(racer, column)),
        ...(column >= NARROWEST_DIFF ? [rule(width, words.rows.diff), ...this.#across("", shown, patch)] : []),
      ];
      this.#texts = { of: this.#racers, look, lines };
    }
    return this.#texts.lines;
  }
}
