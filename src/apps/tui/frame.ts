import { describe } from "../../i18n/describe.ts";
import { pipelineWords } from "../../i18n/pipeline.ts";
import { dialogWords } from "../../i18n/tui/dialogs.ts";
import { screenWords } from "../../i18n/tui/screens.ts";
import { printableLine } from "../../model/text.ts";
import type { App } from "./context.ts";
import { messageLines } from "./flashes.ts";
import { pastedText } from "./input/field.ts";
import { type Hint, isPlainText, startsText } from "./keymap.ts";
import { appKeys, dialogKeys } from "./keys.ts";
import { isText } from "./letters.ts";
import { joinFitting, spread, widthOf } from "./lines.ts";
import type { Modal } from "./modals.ts";
import { hasBorders } from "./pane.ts";
import type { Content } from "./terminal/display.ts";
import { browse } from "./terminal/programs.ts";
import { suspend } from "./terminal/signals.ts";
import { theme } from "./theme.ts";
import { type Band, heightOf } from "./view.ts";

const REPORT_ACTIVITY_MS = 15_000;

/** The lines that the list or the log keeps, however tall a request or the input is. */
const leastBody = (height: number): number => (height >= 16 ? Math.floor(height * 0.3) : height >= 8 ? 2 : 0);

/** Puts the screen, a modal, the messages and the hints together, and decides which of them gets a key. */
export class Frame implements Content {
  #holds = 0;
  #reportedAt = 0;
  #held: string[] = [];
  /** Whether each key since the last frame added a letter to unsent text. Undefined if no key came. */
  #onlyTyped: boolean | undefined;
  #body: { width: number; height: number; bands: Band[] } | undefined;

  constructor(private readonly app: App) {}

  get isEchoing(): boolean {
    return this.#onlyTyped === true;
  }

  layout(width: number, height: number): Band[] {
    const { screen, modals } = this.app;
    const modal = modals.current?.view;
    const notices = this.#notices(width, height >= 16 ? 5 : 2);
    const isBoxed = hasBorders({ columns: width, rows: height });
    // A long text, such as the help or a QR code, may take the whole screen.
    const room = Math.max(1, height - 1 - (modal && isBoxed ? 0 : leastBody(height)) - notices.length);
    const dock = modal?.layout(width, room, true, isBoxed) ?? screen.dock?.(width, room) ?? [];
    const bodyHeight = Math.max(0, height - 1 - notices.length - heightOf(dock));
    if (!this.isEchoing || this.#body?.width !== width || this.#body.height !== bodyHeight) {
      const bands = bodyHeight >= (isBoxed ? 3 : 1) ? screen.layout(width, bodyHeight, !modal) : [];
      this.#body = { width, height: bodyHeight, bands };
    }
    this.#onlyTyped = undefined;
    const body = this.#body.bands;
    const footer = this.#footer(modal?.hints() ?? this.#screenHints(), modal ? "" : (screen.status?.() ?? ""), width);
    const padding = { lines: [], height: bodyHeight - heightOf(body) };
    return [...body, padding, { lines: notices }, ...dock, { lines: [footer] }];
  }

  /** Returns a function that lets the keys through again. */
  holdKeys(): () => void {
    this.#holds++;
    return () => {
      this.#holds--;
      for (const data of this.#held.splice(0)) this.handleKey(data);
      this.app.display.renderNow();
    };
  }

  handleKey(data: string): void {
    if (this.#holds > 0) {
      this.#held.push(data);
      return;
    }
    const { app } = this;
    this.#reportActivity();
    app.lastKeyAt = Date.now();
    const addsLetter = isPlainText(data) && !app.modals.current && app.screen.takesText && app.screen.isTyping;
    this.#onlyTyped = Boolean(addsLetter) && this.#onlyTyped !== false;
    if (app.letters.intercept(data)) return;
    const { screen, modals } = app;
    const action = pastedText(data) === undefined ? appKeys.actionOf(data) : undefined;
    const modal = modals.current;
    if (action === "suspend") suspend(app);
    else if (action === "redraw") app.display.requestRender(true);
    else if (action === "resume") app.run(action);
    else if (modal && action === "interrupt") {
      modal.cancel();
      screen.interrupt?.();
    } else if (modal) this.#modalKey(modal, data);
    else if (action === "interrupt" && screen.interrupt) screen.interrupt();
    else if (action === "focus" && modals.waiting) modals.turnToWaiting();
    else if (screen.handleKey(data)) return;
    else if (action === "back" || action === "interrupt") app.leave(screen);
    else if (action === "help") app.run(action);
    else if (action === "nextWaiting") app.list.goToNextWaiting();
    else if (isText(data) && data !== " ") app.letters.write(data);
  }

  openUrl(url: string): void {
    browse(this.app, url);
  }

  copy(text: string): void {
    this.app.copy(text);
  }

  /** The daemon holds pushes to the user's phone back while they are typing here. */
  #reportActivity(): void {
    const { link } = this.app.fleet.home;
    if (Date.now() - this.#reportedAt < REPORT_ACTIVITY_MS || link.state.kind === "down") return;
    this.#reportedAt = Date.now();
    link.call("web.userActive", {}).catch(() => {});
  }

  #modalKey(modal: Modal, data: string): void {
    const { screen, modals, letters } = this.app;
    const yes = dialogKeys.nameOf("yes");
    const agrees = dialogKeys.actionOf(data) === "yes" && modal.view.hints().some(({ key }) => key === yes);
    // After a letter has asked the question, the rest of "my" or "sync" must not answer it.
    if (agrees && !screen.takesText) return void letters.unlessWordBegins(data, () => modal.view.handleKey(data));
    if (modal.view.handleKey(data)) return;
    if (dialogKeys.actionOf(data) === "cancel") modal.cancel();
    else if (startsText(data)) {
      // The user is writing on, and a later letter of theirs must not answer the question.
      if (screen.takesText) modals.setAside();
      letters.write(data);
    }
  }

  #notices(width: number, height: number): string[] {
    const { fleet, flashes, modals, screen } = this.app;
    const lines: string[] = [];
    const host = screen === this.app.list ? fleet.home : (screen.entry?.host ?? fleet.home);
    if (host.link.state.kind === "down") {
      const { cause, stopped } = host.link.state;
      const text = stopped ? describe(cause) : screenWords().reconnecting(describe(cause));
      lines.push(...messageLines(text, "warning", width, height > 2 ? 3 : 1));
    }
    if (modals.waiting && !modals.current) {
      const { title, isNews } = modals.waiting;
      const text = isNews ? theme.accent(`● ${printableLine(title)}`) : theme.warning(`? ${printableLine(title)}`);
      const how = (isNews ? pipelineWords().toRead : dialogWords().toAnswer)(appKeys.nameOf("focus"));
      lines.push(spread(text, theme.bold(how), width));
    }
    return [...lines, ...flashes.lines(width, height - lines.length)];
  }

  /** While a question waits, the focus key opens it. */
  #screenHints(): Hint[] {
    const { screen, modals } = this.app;
    if (!modals.waiting) return screen.hints();
    const key = appKeys.nameOf("focus");
    return [
      { key, label: modals.waiting.isNews ? pipelineWords().read : screenWords().to.dialog },
      ...screen.hints().filter((hint) => hint.key !== key),
    ];
  }

  #footer(hints: Hint[], status: string, width: number): string {
    const parts = hints.map(({ key, label }) => `${theme.accent(key)} ${theme.dim(label)}`);
    const room = width - (status ? widthOf(status) + 2 : 0);
    // A hint that is too long leaves its place to shorter ones.
    const line = parts.reduce((shown, part) => joinFitting([shown, part], room, "  "), "");
    return spread(line, status, width);
  }
}
