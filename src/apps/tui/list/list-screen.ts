import { screenWords } from "../../../i18n/tui/screens.ts";
import { printableLine } from "../../../model/text.ts";
import type { App } from "../context.ts";
import { type RequestView, requestOf } from "../dialogs/request.ts";
import type { Entry } from "../fleet/host.ts";
import { Composer, messageComposer } from "../input/composer.ts";
import { Field, pastedText } from "../input/field.ts";
import type { Hint } from "../keymap.ts";
import { appKeys, dialogKeys, inputKeys, listKeys } from "../keys.ts";
import { isText } from "../letters.ts";
import { clamp, cut, rule } from "../lines.ts";
import { BORDER_WIDTH, beside, boxed, hasBorders, onClickOf } from "../pane.ts";
import { modeText, rowHints, stateLines } from "../row-text.ts";
import { theme } from "../theme.ts";
import { type Band, heightOf, type LinesBand, type List } from "../view.ts";
import { bannerLines, headerLines, inputLabels } from "./header.ts";
import { startTask } from "./new-task.ts";
import { Preview } from "./preview.ts";
import { RequestQueue } from "./request-queue.ts";
import { commandKey } from "./row-keys.ts";
import { Rows } from "./rows.ts";

/** `dialog` is the request in the preview, and `reply` an input for the selected session in place of the one for tasks. */
type Focus = "input" | "dialog" | "rows" | "filter" | "reply";

const SECOND_PRESS_MS = 2000;
/** From this width on, the preview stands beside a long list. */
const SIDE_BY_SIDE = 160;

const needsUser = ({ row }: Entry): boolean => row.group === "needs_you";

export class ListScreen implements List {
  readonly rows: Rows;
  readonly #composer: Composer;
  readonly #filter: Field;
  readonly #preview: Preview;
  readonly #queue: RequestQueue;
  #focus: Focus = "input";
  #reply: { entry: Entry; composer: Composer } | undefined;
  /** Stays set once the list has been long, so that the panes do not change places as rows come and go. */
  #isLong = false;
  #interruptedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly app: App) {
    const { fleet } = app;
    this.rows = new Rows(app, (entry, count) => {
      this.select(entry);
      this.focusRows();
      if (count > 1) app.open(entry);
    });
    this.#preview = new Preview(app);
    this.#queue = new RequestQueue(this.rows, { render: () => app.render(), onEmpty: () => this.focusRows() });
    this.#filter = new Field({
      placeholder: () => screenWords().filterPlaceholder,
      onChange: () => {
        this.rows.query = this.#filter.shown.trim();
      },
      onSubmit: () => this.focusRows(),
    });
    this.#composer = new Composer(app, {
      owner: { host: fleet.home },
      addressee: () => {
        const place = fleet.place ?? { host: fleet.home };
        return { ...place, agent: place.host.defaultAgent?.id };
      },
      placeholder: () =>
        this.takesText
          ? screenWords().taskPlaceholder
          : screenWords().taskAway(appKeys.nameOf("focus"), this.#focus === "dialog"),
      send: (text, images) => startTask(app, text, images),
      onFocus: () => this.#focusOn("input"),
    });
  }

  get entry(): Entry | undefined {
    return this.rows.selected;
  }

  get isTyping(): boolean {
    return this.#focus === "filter" || (this.takesText && !this.#input.field.isEmpty);
  }

  get takesText(): boolean {
    return this.#focus === "input" || this.#focus === "reply";
  }

  get #input(): Composer {
    return this.#reply?.composer ?? this.#composer;
  }

  get #request(): RequestView | undefined {
    return this.#focus === "dialog" && !this.#queue.isShowing() ? undefined : requestOf(this.app, this.entry);
  }

  select(entry: Entry): void {
    this.rows.select(entry);
  }

  focusRows(): void {
    this.#focusOn("rows");
  }

  focusInput(): void {
    this.#focusOn("input");
  }

  onReturn(): void {
    this.#preview.glances.forget();
  }

  /** With text, applies it at once. */
  filter(text: string): void {
    this.#filter.text = text || this.rows.query;
    this.#focusOn(text ? "rows" : "filter");
  }

  /** Opens that session if another is open, and else moves the focus to its request or its row. */
  goToNextWaiting(focus: Focus = "dialog"): void {
    const { app, entry } = this;
    if (!this.rows.entries.some(needsUser) && app.fleet.entries.some(needsUser)) this.#filter.clear();
    const waiting = this.rows.entries.filter(needsUser);
    const isOnIt = app.screen !== this || this.#focus !== "input";
    const next = waiting[isOnIt ? (waiting.indexOf(entry as Entry) + 1) % waiting.length : 0];
    if (!next) app.flash(screenWords().noneWaiting);
    else if (app.screen !== this) app.open(next);
    else {
      this.select(next);
      this.#focusOn(next.row.pending ? focus : "rows");
    }
  }

  layout(width: number, height: number, focused: boolean): Band[] {
    const { app, entry } = this;
    const header = headerLines(app, width, height);
    const banners = bannerLines(app, width, Math.floor((height - header.length) / 2));
    const top = { lines: [...header, ...banners] };
    const room = height - top.lines.length;
    const onRow = focused && this.#focus === "rows";
    if (this.#hasPanes && room >= 3) return [top, ...this.#panes(width, room, focused)];
    const state = entry && focused ? stateLines(app, entry, width, Math.min(4, room >> 2), { onRow }) : [];
    return [top, this.rows.layout(width, room - state.length, onRow), { lines: state }];
  }

  dock(width: number, height: number): Band[] {
    if (this.#reply && this.#reply.entry !== this.entry) this.focusRows();
    const focus = this.#focus;
    if (focus === "filter") {
      const title = screenWords().filter;
      const lines = this.#filter.render(width - BORDER_WIDTH, 1, true);
      if (this.#hasPanes) return [boxed({ lines }, width, 3, { title: theme.bold(title), focused: true })];
      return [{ lines: [rule(width, title, "", theme.accent), ...lines] }];
    }
    const labels = this.#reply
      ? { title: screenWords().replyTo(printableLine(this.#reply.entry.row.title)) }
      : inputLabels(this.app, this.#composer.field.shown, width);
    const layInput = (): Band[] => this.#input.layout(width, height, this.takesText, labels);
    const request = this.#hasPanes ? undefined : this.#request;
    if (!request || this.#input.isCompleting) return layInput();
    // A terminal with no room for the preview shows the request here.
    const input = focus === "dialog" ? [] : layInput();
    const room = height - heightOf(input);
    const dialog = room < 3 ? [] : request.layout(width, room, focus === "dialog");
    return [...onClickOf(dialog, () => this.#focusOn("dialog")), ...input];
  }

  status(): string {
    const { rows, app } = this;
    const { length } = rows.marked;
    const { columns } = app.display.terminal;
    const parts = [
      rows.query && theme.warning(`${screenWords().filter}: ${cut(printableLine(rows.query), 20)}`),
      length > 0 && theme.special(screenWords().marked(length)),
      modeText(app.fleet.mode, columns),
    ];
    return parts.filter(Boolean).join("  ");
  }

  hints(): Hint[] {
    const { entry } = this;
    const focus = this.#focus;
    const next = { key: appKeys.nameOf("focus"), label: screenWords().to[this.#nextFocus()] };
    const clear = { key: appKeys.nameOf("back"), label: screenWords().clear };
    if (focus === "filter") return [...dialogKeys.hints("choose"), clear];
    if (focus === "dialog") return [...(this.#request?.hints() ?? []), next];
    if (focus === "rows") {
      const actions = [...(entry ? rowHints(entry.row) : []), ...listKeys.hints("filter", "mark", "all")];
      const isNarrowed = this.rows.query !== "" || this.rows.marked.length > 0;
      const always = [...(isNarrowed ? [clear] : []), next, ...listKeys.hints("help")];
      return actions.toSpliced(3, 0, ...always);
    }
    if (this.isTyping) return this.#input.hints();
    if (focus === "reply") return [...dialogKeys.hints("cancel"), ...this.#input.hints()];
    const open = entry ? [{ key: inputKeys.nameOf("send"), label: listKeys.words().actions.open[0] }] : [];
    const isStopped = entry?.row.actions.includes("resume");
    const urgent = appKeys.hints(isStopped && "resume", this.rows.entries.some(needsUser) && "nextWaiting");
    return [next, ...urgent, ...open, ...this.#composer.hints(), ...appKeys.hints("mode", "help")];
  }

  handleKey(data: string): boolean {
    const focus = this.#focus;
    if (this.takesText && this.#input.handlePaletteKey(data)) return true;
    if (this.#appKey(data)) return true;
    if (this.takesText) this.#inputKey(data);
    else if (focus === "filter") this.#filterKey(data);
    else if (focus === "dialog") this.#dialogKey(data);
    else this.#rowKey(data);
    return true;
  }

  write(data: string): void {
    if (data === "/" && !this.takesText) this.#composer.setDraftAside();
    if (!this.takesText) this.#focusOn("input");
    this.#input.handleKey(data);
  }

  get #hasPanes(): boolean {
    return hasBorders(this.app.display.terminal);
  }

  #panes(width: number, height: number, focused: boolean): LinesBand[] {
    const { rows } = this;
    const request = this.#request;
    const { entry } = this;
    const focus = focused ? this.#focus : undefined;
    const isIdle = focus === "rows" || (focus === "input" && !(request ? this.#input.isCompleting : this.isTyping));
    const state = { request, focused: focus === "dialog", onRow: focus === "rows", advises: isIdle };
    const list = (across: number, down: number): LinesBand => {
      const content = rows.layout(across - BORDER_WIDTH, down - 2, state.onRow);
      return boxed(content, across, down, { ...rows.labels(), focused: state.onRow });
    };
    if (!entry || height < 8) return [list(width, height)];
    const preview = (across: number, down: number): LinesBand[] => {
      const pane = this.#preview.layout(entry, across, down, state);
      return request ? onClickOf([pane], () => this.#focusOn("dialog")) : [pane];
    };
    this.#isLong ||= rows.wantedHeight > this.app.display.terminal.rows * 0.35 && width >= SIDE_BY_SIDE;
    if (width >= SIDE_BY_SIDE && this.#isLong) {
      const left = Math.round(width * 0.6);
      return preview(width - left, height).map((pane) => beside(list(left, height), left, pane));
    }
    const usual = height - clamp(rows.wantedHeight + 2, 5, Math.ceil(height * 0.56));
    // A request that the user has turned to takes the room that it needs.
    const below = Math.max(usual, request && state.focused ? this.#preview.heightFor(request, width, height - 4) : 0);
    return [list(width, height - below), ...preview(width, below)];
  }

  #focusOn(focus: Focus): void {
    const { app, entry } = this;
    this.#focus = focus;
    this.#queue.turnTo(focus === "dialog" ? entry : undefined);
    this.#reply = undefined;
    if (focus === "reply" && entry) {
      const options = { placeholder: () => screenWords().replyPlaceholder, onSend() {}, onFocus() {} };
      this.#reply = { entry, composer: messageComposer(app, entry, options) };
      app.markRead(entry);
    }
    // A session is likely to be opened next, and its screen can load while the user chooses.
    if (focus === "rows") setTimeout(async () => (await import("../detail/detail-screen.ts")).warmUp());
  }

  #nextFocus(): "input" | "dialog" | "rows" {
    if (this.#focus === "rows") return "input";
    return this.takesText && this.entry?.row.pending ? "dialog" : "rows";
  }

  #appKey(data: string): boolean {
    const { app } = this;
    const action = appKeys.actionOf(data);
    const isEditing = this.isTyping || (this.#focus === "dialog" && this.#request?.isTyping);
    if (action === "focus") this.#focusOn(this.#nextFocus());
    else if (action === "next" || action === "previous") this.#step(action === "next" ? 1 : -1);
    else if (action === "nextWaiting") this.goToNextWaiting();
    else if (action === "mode")
      app.run("mode", { args: app.fleet.mode === "confirm" || app.fleet.mode === "full" ? "auto" : "confirm" });
    else if (action === "help") app.run(action);
    else if (action === "resumeAll" && !isEditing) app.run("resume", { args: "all" });
    else if (action === "recover" && !isEditing) app.run("recover");
    else if (action === "interrupt") this.#interrupt();
    else return false;
    return true;
  }

  #step(by: 1 | -1): void {
    this.rows.move(by);
    if (this.#focus === "reply") this.#focusOn("reply");
    else if (this.#focus === "dialog") this.#focusOn(this.entry?.row.pending ? "dialog" : "rows");
  }

  #interrupt(): void {
    const now = performance.now();
    if (this.#focus === "filter") this.#clearFilter();
    else if (this.isTyping) this.#input.discard();
    else if (this.#focus === "dialog" || this.#focus === "reply") this.app.run("stop");
    else if (now - this.#interruptedAt < SECOND_PRESS_MS) this.app.exit();
    else {
      this.#interruptedAt = now;
      const warning = screenWords()[this.app.env.CODIVA_DEMO === "1" ? "pressAgainInDemo" : "pressAgain"];
      this.app.flash(warning(appKeys.nameOf("interrupt")), "warning");
    }
  }

  #inputKey(data: string): void {
    const { app, entry } = this;
    const action = dialogKeys.actionOf(data);
    if (action === "pageUp" || action === "pageDown") this.rows.page(action === "pageUp" ? -1 : 1);
    else if (appKeys.actionOf(data) === "back") this.#reply ? this.focusRows() : app.flashes.clear();
    else if (entry && this.#input.opensWith(data)) app.open(entry);
    else this.#input.handleKey(data);
  }

  #filterKey(data: string): void {
    const action = dialogKeys.actionOf(data);
    if (action === "cancel") this.#clearFilter();
    else if (action === "up" || action === "down") this.rows.move(action === "up" ? -1 : 1);
    else this.#filter.handleKey(data);
  }

  #clearFilter(): void {
    this.#filter.clear();
    this.focusRows();
  }

  #dialogKey(data: string): void {
    const request = this.#request;
    if (request?.handleKey(data)) return;
    if (appKeys.actionOf(data) === "back") this.focusRows();
    else if (data === "/") this.write(data);
    else if (!request) this.#queue.putOff();
    else this.#otherKey(data);
  }

  #rowKey(data: string): void {
    const { app, rows, entry } = this;
    const action = listKeys.actionOf(data);
    if (action === "up" || action === "down") rows.move(action === "up" ? -1 : 1);
    else if (action === "pageUp" || action === "pageDown") rows.page(action === "pageUp" ? -1 : 1);
    else if (action === "first" || action === "last") rows.toEdge(action === "first" ? -1 : 1);
    else if (action === "open") entry && app.open(entry);
    else if (action === "peek") entry && !entry.starting && this.#focusOn(entry.row.pending ? "dialog" : "reply");
    // The focus stays on the rows, since in a request the same letter would deny it.
    else if (action === "nextWaiting") this.goToNextWaiting("rows");
    else if (action === "mark") rows.toggleMarkAndMove();
    else if (action === "fold") rows.toggleDone();
    else if (action === "input") this.#focusOn("input");
    else if (action === "command") this.write("/");
    else if (action) commandKey(app, action, data);
    else if (appKeys.actionOf(data) !== "back") this.#otherKey(data);
    else if (rows.marked.length > 0) rows.clearMarks();
    else if (rows.query) this.#clearFilter();
    else this.#focusOn("input");
  }

  /** A paste is plainly meant for the input. */
  #otherKey(data: string): void {
    if (pastedText(data) !== undefined) this.write(data);
    else if (isText(data)) this.app.letters.write(data);
  }
}
