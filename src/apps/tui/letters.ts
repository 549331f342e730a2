import { matchesKey } from "@earendil-works/pi-tui/dist/keys.js";
import { screenWords } from "../../i18n/tui/screens.ts";
import { characterOf } from "./keymap.ts";
import type { Level, Screen } from "./view.ts";

/** Two letters this close together are part of a word. */
const WORD_GAP_MS = 400;
/** Stray text has ended once no key has come for this long. */
const SENTENCE_GAP_MS = 1500;

interface Host {
  readonly screen: Screen;
  readonly modals: { readonly current?: { cancel(): void } };
  readonly flashes: { show(text: string, level: Level): void };
  render(): void;
}

/** An input method hands over a whole word at once. */
export const isText = (data: string): boolean => characterOf(data) !== undefined || /^\P{Cc}+$/u.test(data);

const goesOnWriting = (data: string): boolean =>
  isText(data) || matchesKey(data, "enter") || matchesKey(data, "backspace");

/** Tells a command from a stray word in the panes where letters are commands, so that a word starts and stops nothing. */
export class Letters {
  #held: { data: string; act: () => void; timer: Timer } | undefined;
  #strayAt = Number.NEGATIVE_INFINITY;
  #typedAt = Number.NEGATIVE_INFINITY;
  #followsText = false;

  constructor(private readonly app: Host) {}

  /** A sentence is being typed at a pane that takes no text. */
  get isStraying(): boolean {
    return performance.now() - this.#strayAt < SENTENCE_GAP_MS;
  }

  /** Sees each key before any pane does. Returns whether the key is used up. */
  intercept(data: string): boolean {
    const now = performance.now();
    this.#followsText = now - this.#typedAt < WORD_GAP_MS;
    // A command often follows j or k at once.
    this.#typedAt = isText(data) && data !== "j" && data !== "k" ? now : Number.NEGATIVE_INFINITY;
    const held = this.#held;
    if (held) {
      // A key that bounces or repeats acts once, when it is let go.
      if (data === held.data) {
        held.timer.refresh();
        return true;
      }
      clearTimeout(held.timer);
      this.#held = undefined;
      if (data === "/" || !goesOnWriting(data)) held.act();
      else this.write(held.data);
    }
    this.#strayAt = this.isStraying && goesOnWriting(data) ? now : Number.NEGATIVE_INFINITY;
    return this.isStraying;
  }

  /** Acts on a key once it is plain that no word begins with it. Any key that types no text acts at once. */
  unlessWordBegins(data: string, act: () => void): void {
    if (!isText(data)) return void act();
    const timer = setTimeout(() => {
      this.#held = undefined;
      act();
      this.app.render();
    }, WORD_GAP_MS);
    this.#held = { data, act, timer };
  }

  /** Acts on a key that neither begins a word nor ends one. */
  ifAlone(data: string, act: () => void): void {
    if (this.#followsText && /^\p{Ll}$/u.test(characterOf(data) ?? "")) this.write(data);
    else this.unlessWordBegins(data, act);
  }

  /** Text that no command wants goes to the input if that was ready for it, and otherwise nowhere. */
  write(data: string): void {
    const { screen, modals } = this.app;
    if (screen.takesText) return void screen.write?.(data);
    this.#strayAt = performance.now();
    modals.current?.cancel();
    this.app.flashes.show(screenWords().strayText, "warning");
  }
}
