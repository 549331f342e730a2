import { dialogWords } from "../../../i18n/tui/dialogs.ts";
import { printableLine } from "../../../model/text.ts";
import type { Field } from "../input/field.ts";
import { characterOf, type Hint } from "../keymap.ts";
import { dialogKeys, listKeys } from "../keys.ts";
import { clamp, cut, fit, rule, topShowing, widthOf, wrap } from "../lines.ts";
import { BORDER_WIDTH, boxed, joined } from "../pane.ts";
import { appearance, theme } from "../theme.ts";
import type { LinesBand } from "../view.ts";

export interface Choice {
  label: string;
  description?: string;
  /** Set where several can be chosen. */
  ticked?: boolean;
}

export interface SheetContent {
  title(): string;
  /** At the right end of the title's line. */
  aside?(): string;
  /** Drawn once for each width, until `refresh`. */
  body?(width: number): readonly string[];
  choices?(): readonly Choice[];
  /** The text field to show under the choices now. */
  field?(): Field | undefined;
  /** Digits take a choice. */
  numbered?: boolean;
}

const MARGIN = "  ";
const LEAST_BOXED = 6;

const fits = (title: string, width: number): boolean => widthOf(title) <= width - 4;

/** What every dialog is drawn from: a title, text that scrolls, choices, and perhaps a field. */
export class Sheet {
  index = 0;
  #body: { key: string; lines: readonly string[] } | undefined;
  #bodyTop = 0;
  #bodyHeight = 0;
  #choiceTop = 0;
  #choiceHeight = 0;

  constructor(private readonly content: SheetContent) {}

  get #choices(): readonly Choice[] {
    return this.content.choices?.() ?? [];
  }

  get #overflows(): boolean {
    return (this.#body?.lines.length ?? 0) > this.#bodyHeight;
  }

  refresh(): void {
    this.#body = undefined;
    this.#bodyTop = 0;
  }

  /** Draws the body again. It shows its end, unless the reader has scrolled up from there. */
  followEnd(): void {
    if (this.#bodyTop + this.#bodyHeight >= (this.#body?.lines.length ?? 0)) this.#bodyTop = Number.MAX_SAFE_INTEGER;
    this.#body = undefined;
  }

  /** The choice that this key names by its number. */
  numberOf(data: string): number | undefined {
    const index = Number(characterOf(data)) - 1;
    return this.content.numbered && this.#choices[index] ? index : undefined;
  }

  /** Handles the keys that move and scroll. `takesLetters` adds the list's j and k, for a dialog with no text field. */
  navigate(data: string, takesLetters = false): boolean {
    const action = dialogKeys.actionOf(data) ?? (takesLetters ? listKeys.actionOf(data) : undefined);
    const step = action === "up" || action === "pageUp" ? -1 : 1;
    const count = this.#choices.length;
    if (action === "up" || action === "down") {
      if (count > 0) this.index = (this.index + step + count) % count;
      else this.#bodyTop += step;
    } else if (action === "pageUp" || action === "pageDown") {
      if (this.#overflows) this.#bodyTop += step * Math.max(1, this.#bodyHeight - 1);
      else this.index = clamp(this.index + step * this.#choiceHeight, 0, count - 1);
    } else return false;
    return true;
  }

  hints(): Hint[] {
    return dialogKeys.hints(this.#overflows && "pageDown");
  }

  layout(width: number, height: number, focused: boolean, isBoxed = false): LinesBand[] {
    const title = printableLine(this.content.title());
    const aside = (): string => this.#aside(focused, width - widthOf(title) - 8);
    if (!isBoxed || height < LEAST_BOXED) {
      const bands = this.#bands(title, width, height - 1, focused);
      return [{ lines: [rule(width, theme.bold(title), aside(), focused ? theme.accent : theme.dim)] }, ...bands];
    }
    const content = joined(this.#bands(title, width - BORDER_WIDTH, height - 2, focused));
    const boxHeight = content.lines.length + 2;
    // A long title heads the body. The border has its start too, unless all of the body is in sight.
    const label = fits(title, width - BORDER_WIDTH) || boxHeight >= height ? theme.bold(title) : "";
    return [boxed(content, width, boxHeight, { title: label, aside: aside(), focused })];
  }

  /** All that is under the title. */
  #bands(title: string, width: number, height: number, focused: boolean): LinesBand[] {
    const inner = Math.max(1, width - MARGIN.length);
    const body = this.#bodyLines(inner, fits(title, width) ? "" : title);
    const choices = this.#choices;
    this.index = clamp(this.index, 0, choices.length - 1);
    const field = this.content.field?.()?.render(inner, clamp(height - 4, 1, 6), focused) ?? [];

    let room = Math.max(0, height - field.length);
    this.#choiceHeight = Math.min(choices.length, room - Math.min(body.length, Math.floor(room / 2)));
    const wanted = this.#details(inner);
    // If the choices scroll anyway, a few of their lines go to the full text of the selected one.
    if (choices.length > this.#choiceHeight)
      this.#choiceHeight -= clamp(this.#choiceHeight - 2, 0, Math.min(wanted.length, 3));
    room -= this.#choiceHeight;
    const details = wanted.slice(0, Math.max(0, room - Math.min(body.length, 3)));
    room -= details.length;
    this.#bodyHeight = Math.min(body.length, room);
    this.#bodyTop = clamp(this.#bodyTop, 0, body.length - this.#bodyHeight);
    this.#choiceTop = topShowing(this.index, this.#choiceTop, this.#choiceHeight, choices.length);
    const spaced = body.length > 0 && choices.length > 0 && room > body.length;

    const shown = body.slice(this.#bodyTop, this.#bodyTop + this.#bodyHeight).map((line) => MARGIN + line);
    if (this.#overflows && shown.length > 0) this.#markHidden(shown, body.length, width);
    return [
      {
        lines: spaced ? [...shown, ""] : shown,
        onMouse: ({ wheelDelta }) => {
          this.#bodyTop += wheelDelta ?? 0;
          return wheelDelta !== undefined;
        },
      },
      {
        lines: this.#choiceLines(width, focused),
        onMouse: ({ type, y, wheelDelta }) => {
          if (type === "click") this.index = this.#choiceTop + y;
          else this.index += Math.sign(wheelDelta ?? 0);
          return type === "click" || type === "wheel";
        },
      },
      { lines: [...details.map(theme.dim), ...field].map((line) => MARGIN + line) },
    ];
  }

  /** Puts an arrow at each edge beyond which there is more text. */
  #markHidden(shown: string[], total: number, width: number): void {
    const mark = (index: number, sign: string): void => {
      shown[index] = cut(theme.warning(sign) + (shown[index] ?? "").slice(1), width);
    };
    if (this.#bodyTop > 0) mark(0, "↑");
    if (this.#bodyTop + this.#bodyHeight < total && !(shown.length === 1 && this.#bodyTop > 0))
      mark(shown.length - 1, "↓");
  }

  #aside(focused: boolean, room: number): string {
    const count = this.#choices.length;
    const parts = [
      this.#overflows &&
        this.#bodyHeight > 0 &&
        dialogWords().position(this.#bodyTop + this.#bodyHeight, this.#body?.lines.length ?? 0),
      count > this.#choiceHeight && focused && !(this.#overflows && room < 24) && `${this.index + 1}/${count}`,
      this.content.aside?.(),
    ];
    return theme.dim(parts.filter(Boolean).join(" · "));
  }

  #bodyLines(width: number, longTitle: string): readonly string[] {
    const key = `${width} ${appearance()} ${longTitle}`;
    if (this.#body?.key !== key) {
      const title = longTitle ? wrap(theme.bold(longTitle), width) : [];
      this.#body = { key, lines: title.concat(this.content.body?.(width) ?? []) };
    }
    return this.#body.lines;
  }

  /** The choice under the pointer in full, where its line is too short for it. */
  #details(width: number): string[] {
    const choice = this.#choices[this.index];
    if (!choice) return [];
    const [label, description] = [printableLine(choice.label), printableLine(choice.description ?? "")];
    const room = width - (this.content.numbered ? 3 : 0) - (choice.ticked === undefined ? 0 : 4);
    if (widthOf(label) > room) return wrap(`${label} ${description}`, width);
    const needed = Math.max(this.#labelWidth(width + MARGIN.length), widthOf(label)) + widthOf(description) + 2;
    return description && needed > room ? wrap(description, width) : [];
  }

  #labelWidth(width: number): number {
    const described = this.#choices.filter((choice) => choice.description);
    return Math.min(Math.floor(width / 2), Math.max(0, ...described.map((choice) => widthOf(choice.label))));
  }

  #choiceLines(width: number, focused: boolean): string[] {
    const labelWidth = this.#labelWidth(width);
    return this.#choices.slice(this.#choiceTop, this.#choiceTop + this.#choiceHeight).map((choice, offset) => {
      const index = this.#choiceTop + offset;
      const current = index === this.index;
      const pointer = !current ? " " : focused ? theme.accent("❯") : theme.dim("›");
      const number = this.content.numbered ? theme.dim(index < 9 ? `${index + 1}. ` : "   ") : "";
      const box = choice.ticked === undefined ? "" : choice.ticked ? theme.good("[x] ") : "[ ] ";
      const text = printableLine(choice.label);
      const label = fit(text, Math.max(labelWidth, widthOf(text)));
      const description = theme[current && focused ? "plain" : "dim"](printableLine(choice.description ?? ""));
      const line =
        `${pointer} ${number}${box}${current && focused ? theme.bold(label) : label}  ${description}`.trimEnd();
      return current && focused ? theme.selected(fit(line, width)) : cut(line, width);
    });
  }
}
