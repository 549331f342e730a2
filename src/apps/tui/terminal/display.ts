import type { Component, TuiMouseEvent, TuiMouseEventResult } from "@earendil-works/pi-tui";
import { getKeybindings, TUI_KEYBINDINGS } from "@earendil-works/pi-tui/dist/keybindings.js";
import { LAYOUT_NODE, type LayoutComponent, type StackLayoutEntry } from "@earendil-works/pi-tui/dist/layout-node.js";
import { ProcessTerminal } from "@earendil-works/pi-tui/dist/terminal.js";
import { setCapabilities } from "@earendil-works/pi-tui/dist/terminal-image.js";
import { TuiAltScreen } from "@earendil-works/pi-tui/dist/tui-alt-screen.js";
import { printableLine } from "../../../model/text.ts";
import { RESET_TERMINAL } from "../../../platform/terminal-reset.ts";
import type { VirtualScroll } from "../scroll/virtual-scroll.ts";
import { setScheme } from "../theme.ts";
import { type Band, heightOf } from "../view.ts";

const SAVE_TITLE = "\x1b[22;0t";
const RESTORE_TITLE = "\x1b[23;0t";
/** A frame that only echoes may have taken the place of another, so a whole one follows. */
const AFTER_ECHO_MS = 300;

export interface Content {
  /** The next frame shows what was typed, and may leave the rest as it was. */
  readonly isEchoing: boolean;
  layout(width: number, height: number): Band[];
  handleKey(data: string): void;
  openUrl(url: string): void;
  copy(text: string): void;
}

/** Private members of pi-tui's screen, at the pinned version. Every scroll view of the app is a virtual one. */
interface SelectionInternals {
  getSelectionBounds(): { start: { row: number; scrollView?: VirtualScroll } } | undefined;
}

function componentOf(band: Band): Component {
  if ("component" in band) return band.component;
  return {
    render: () => band.lines,
    invalidate() {},
    handleMouse: (event: TuiMouseEvent): TuiMouseEventResult | undefined =>
      event.type !== "move" && band.onMouse?.(event) ? { handled: true } : undefined,
  };
}

/** The terminal: it stacks the content's bands for each frame, and hands the content every key. */
export class Display extends TuiAltScreen {
  readonly #content: Content;
  #entries: StackLayoutEntry[] = [];
  #title = "";
  #isOpen = false;
  #due: { at: number; timer: Timer } | undefined;

  constructor(content: Content, mouse: boolean) {
    setCapabilities({ images: null, trueColor: false, hyperlinks: true });
    const viewportKeys = Object.keys(TUI_KEYBINDINGS).filter((name) => name.startsWith("tui.altScreen."));
    getKeybindings().setUserBindings(Object.fromEntries(viewportKeys.map((name) => [name, []])));
    super(new ProcessTerminal(), true, undefined, {
      mouse,
      wheelScrollLines: 3,
      openUrl: (url) => content.openUrl(url),
      copySelection: async (text) => {
        content.copy(this.#unwrapped(text));
        return true;
      },
    });
    this.#content = content;
    const root: LayoutComponent = {
      [LAYOUT_NODE]: () => ({ type: "vstack", entries: this.#entries, gap: 0, align: "stretch" }),
      render: () => [],
      invalidate() {},
      handleInput: (data) => {
        this.resetTextSelection();
        content.handleKey(data);
      },
    };
    this.setLayoutRoot(root);
    this.setFocus(root);
    this.onTerminalColorSchemeChange((scheme) => this.#useScheme(scheme));
    this.setTerminalColorSchemeNotifications(true);
  }

  /** False while another program has the terminal. */
  get isOpen(): boolean {
    return this.#isOpen;
  }

  open(): void {
    this.#isOpen = true;
    // Leaving the alternate screen while not on it would move the cursor. Closing leaves it anyway.
    this.terminal.write(RESET_TERMINAL.replace("\x1b[?1049l", "") + SAVE_TITLE);
    this.start();
    this.renderNow(true);
    if (this.#title) this.terminal.setTitle(this.#title);
  }

  close(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.stop({ preserveScreen: true });
    this.terminal.write(RESTORE_TITLE);
  }

  async learnScheme(): Promise<void> {
    const use = ({ background }: { background?: { r: number; g: number; b: number } }): void => {
      if (background)
        this.#useScheme(0.299 * background.r + 0.587 * background.g + 0.114 * background.b > 128 ? "light" : "dark");
    };
    use(await this.queryTerminalColors({ timeoutMs: 500, onLateReply: use }));
  }

  setTitle(text: string): void {
    const title = printableLine(text);
    if (title !== this.#title && this.#isOpen) this.terminal.setTitle(title);
    this.#title = title;
  }

  useMouse(wanted: boolean): void {
    // The library reads this only when it starts and stops.
    const options = this as unknown as { mouseEnabled: boolean };
    if (options.mouseEnabled === wanted || !this.#isOpen) return;
    this.close();
    options.mouseEnabled = wanted;
    this.open();
  }

  /** Asks for a frame no later than `ms` from now. An earlier frame counts as that one. */
  renderWithin(ms: number): void {
    const at = performance.now() + ms;
    if (this.#due && this.#due.at <= at) return;
    clearTimeout(this.#due?.timer);
    this.#due = { at, timer: setTimeout(() => this.renderNow(), ms) };
  }

  /** The library's own messages are English only, and the content has its own. */
  override flash(): void {}

  protected override doRender(): void {
    if (this.#content.isEchoing) this.renderWithin(AFTER_ECHO_MS);
    else {
      clearTimeout(this.#due?.timer);
      this.#due = undefined;
    }
    if (!this.#isOpen) return;
    const bands = this.#content.layout(Math.max(1, this.terminal.columns), Math.max(1, this.terminal.rows));
    this.#entries = bands
      .map((band) => ({ component: componentOf(band), basis: heightOf([band]), shrink: 0 }))
      .filter((entry) => entry.basis > 0);
    super.doRender();
  }

  #unwrapped(text: string): string {
    const start = (this as unknown as SelectionInternals).getSelectionBounds()?.start;
    return start?.scrollView?.unwrap(text, start.row) ?? text;
  }

  #useScheme(scheme: "dark" | "light"): void {
    setScheme(scheme);
    this.requestRender();
  }
}
