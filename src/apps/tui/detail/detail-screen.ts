import { screenWords } from "../../../i18n/tui/screens.ts";
import { STATUSES } from "../../../model/status.ts";
import { printableLine } from "../../../model/text.ts";
import type { App } from "../context.ts";
import { QUIET_MS, type RequestView, requestOf } from "../dialogs/request.ts";
import type { Entry } from "../fleet/host.ts";
import type { Composer } from "../input/composer.ts";
import { messageComposer } from "../input/composer.ts";
import { pastedText } from "../input/field.ts";
import { type Hint, startsText } from "../keymap.ts";
import { appKeys, inputKeys, logKeys } from "../keys.ts";
import { LogView } from "../log/log-view.ts";
import { hasBorders, onClickOf } from "../pane.ts";
import { modeText, stateLines } from "../row-text.ts";
import { theme } from "../theme.ts";
import type { Screen } from "../view.ts";
import { type Band, heightOf } from "../view.ts";
import { ViewContext } from "../view-context.ts";
import { headingLines } from "./heading.ts";

export { warmUp } from "../log/markdown.ts";

type Focus = "input" | "dialog" | "log";

/** Someone who has just deleted their text is still typing. */
const TYPING_PAUSE_MS = 1500;

export class DetailScreen implements Screen {
  readonly scope = "log";
  readonly #log: LogView;
  readonly #composer: Composer;
  /** How many turns the row had at the last send. While it has no more, that message's turn has yet to show. */
  #turnsAtSend: number | undefined;
  #focus: Focus = "input";
  #typedAt = Number.NEGATIVE_INFINITY;
  #request: string | undefined;
  /** Runs between one request and the next. */
  #gap: Timer | undefined;

  constructor(
    private readonly app: App,
    readonly entry: Entry,
  ) {
    const context = new ViewContext(app, entry);
    this.#log = new LogView(context);
    this.#composer = messageComposer(app, entry, {
      placeholder: () => this.#placeholder(),
      onSend: () => {
        this.#turnsAtSend = this.entry.row.turns;
        this.#log.toLatest();
      },
      onFocus: () => this.#focusOn("input"),
    });
    context.onDispose(entry.host.onRows(() => this.#followRow()));
    this.#followRow();
  }

  get isTyping(): boolean {
    return this.#log.capturing || (this.#focus === "input" && !this.#composer.field.isEmpty);
  }

  /** A request takes the focus from an empty input, for which the next text may already be meant. */
  get takesText(): boolean {
    return this.#focus !== "log";
  }

  get #dialog(): RequestView | undefined {
    return this.#gap ? undefined : requestOf(this.app, this.entry);
  }

  layout(width: number, height: number, focused: boolean): Band[] {
    const logHasFocus = focused && this.#focus === "log";
    const heading = headingLines(this.entry, width, height, logHasFocus);
    // Why a turn stopped is the last entry of the log.
    const showsCause = !STATUSES[this.entry.row.status].resumable;
    const state = focused
      ? stateLines(this.app, this.entry, width, Math.min(4, (height - heading.length) >> 1), { showsCause })
      : [];
    const log = this.#log.layout(width, height - heading.length - state.length, logHasFocus);
    return [{ lines: heading }, ...log, { lines: state }];
  }

  dock(width: number, height: number): Band[] {
    const focus = this.#log.capturing ? "log" : this.#focus;
    const dialog = this.#dialog;
    // The search takes the text, so the input must not look ready for it.
    const hidesInput = this.#log.capturing || (dialog && focus !== "input");
    const input = hidesInput ? [] : this.#composer.layout(width, height, focus === "input");
    // While the user reads or types, the dialog shrinks to a reminder.
    const most = { dialog: height, log: Math.max(1, height >> 2), input: Math.max(4, height >> 1) }[focus];
    const room = Math.min(height - heightOf(input), most);
    if (!dialog || room < 1 || this.#composer.isCompleting) return input;
    const bands = dialog.layout(width, room, focus === "dialog", hasBorders(this.app.display.terminal));
    return [...onClickOf(bands, () => this.#focusOn("dialog")), ...input];
  }

  status(): string {
    const { mode, nextMode, sandboxed, model } = this.entry.row;
    const { columns } = this.app.display.terminal;
    const words = screenWords();
    const lacksSandbox = mode === "auto" && !sandboxed && model !== null && columns >= 80;
    const inForce = lacksSandbox ? theme.accent(words.noSandbox) : modeText(mode, columns);
    return nextMode ? `${inForce} ${theme.dim(`→ ${columns >= 80 ? words.nextTurn(nextMode) : nextMode}`)}` : inForce;
  }

  hints(): Hint[] {
    if (this.#log.capturing) return this.#log.hints();
    const { row } = this.entry;
    const next = { key: appKeys.nameOf("focus"), label: screenWords().to[this.#nextFocus()] };
    const urgent = appKeys.hints(
      row.actions.includes("stop") && "interrupt",
      row.actions.includes("resume") && "resume",
    );
    if (this.#focus === "dialog") return [...(this.#dialog?.hints() ?? []), next, ...urgent, ...appKeys.hints("back")];
    if (this.#focus === "log") return [next, ...this.#log.hints(), ...appKeys.hints("back")];
    if (this.isTyping)
      return [...(row.pending && !this.#composer.isCompleting ? [next] : []), ...this.#composer.hints()];
    return [
      ...urgent,
      ...appKeys.hints("back"),
      next,
      ...this.#composer.hints(),
      ...logKeys.hints("toggle", "search"),
      ...appKeys.hints("next", "mode", "help"),
    ];
  }

  handleKey(data: string): boolean {
    const log = this.#log;
    const action = appKeys.actionOf(data);

    if (log.capturing) return log.handleKey(data, "focused");
    if (this.#focus === "input" && this.#composer.handlePaletteKey(data)) return true;
    if (action === "focus") this.#focusOn(this.#nextFocus());
    else if (action === "mode") this.#switchMode();
    else if (action === "next" || action === "previous") this.#openNeighbour(action === "next" ? 1 : -1);
    else if (action === "help" || action === "nextWaiting") return false;
    else if (this.#focus === "input") return this.#inputKey(data);
    else {
      const taken = this.#focus === "log" ? log.handleKey(data, "focused") : this.#dialog?.handleKey(data);
      if (taken || !startsText(data)) return taken === true;
      if (data === "/" || pastedText(data) !== undefined) this.write(data);
      else this.app.letters.write(data);
    }
    return true;
  }

  write(data: string): void {
    if (data === "/" && this.#focus !== "input") this.#composer.setDraftAside();
    this.#focusOn("input");
    this.#inputKey(data);
  }

  interrupt(): void {
    const { row } = this.entry;
    const isTurnDue = row.turns === this.#turnsAtSend;
    this.#turnsAtSend = undefined;
    if (row.actions.includes("stop") || isTurnDue) this.app.run("stop");
    else if (this.isTyping && !this.#log.capturing) this.#composer.discard();
  }

  dispose(): void {
    clearTimeout(this.#gap);
    this.#log.dispose();
  }

  #inputKey(data: string): boolean {
    const { field } = this.#composer;
    const action = appKeys.actionOf(data);
    if (this.#log.handleKey(data, field.isEmpty ? "empty" : "typing")) return true;
    if (action === "back") return false;
    if (action === "resumeAll" && field.isEmpty) this.app.run("resume", { args: "all" });
    else {
      const hadText = !field.isEmpty;
      this.#composer.handleKey(data);
      const wasSent = hadText && field.isEmpty && inputKeys.actionOf(data) === "send";
      this.#typedAt = wasSent ? Number.NEGATIVE_INFINITY : performance.now();
    }
    return true;
  }

  #focusOn(focus: Focus): void {
    this.#focus = focus;
  }

  #nextFocus(): Focus {
    if (this.#dialog) return this.#focus === "dialog" ? "log" : "dialog";
    return this.#focus === "input" ? "log" : "input";
  }

  #followRow(): void {
    const { app, entry } = this;
    const { row, host } = entry;
    if (host.find(row.id) !== entry) {
      app.leave(this);
      return;
    }
    if (app.screen === this || app.screen === app.list) app.markRead(entry);
    if (this.#gap || row.pending?.id === this.#request) return;
    if (this.#focus === "dialog") {
      this.#focusOn("input");
      this.#request = undefined;
      this.#gap = setTimeout(() => {
        this.#gap = undefined;
        this.#followRow();
        app.render();
      }, QUIET_MS);
      return;
    }
    this.#request = row.pending?.id;
    const isFree = !this.isTyping && performance.now() - this.#typedAt > TYPING_PAUSE_MS;
    if (row.pending && this.#focus === "input" && isFree) this.#focusOn("dialog");
  }

  #switchMode(): void {
    const { mode, nextMode } = this.entry.row;
    this.app.run("mode", { args: (nextMode ?? mode) === "auto" ? "confirm" : "auto" });
  }

  #openNeighbour(by: 1 | -1): void {
    const { entries } = this.app.list.rows;
    const next = entries.at((entries.indexOf(this.entry) + by) % entries.length);
    if (next && next !== this.entry) this.app.open(next);
  }

  #placeholder(): string {
    const { row, host } = this.entry;
    if (this.#focus === "log") return screenWords().inputAway(appKeys.nameOf("focus"));
    if (row.next === "send") return screenWords().answerPlaceholder;
    return screenWords().messagePlaceholder(printableLine(host.agent(row.agent)?.label ?? row.agent));
  }
}
