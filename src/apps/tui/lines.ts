import { wrapTextWithAnsi } from "@earendil-works/pi-tui/dist/utils.js";
import { link, type Style, theme } from "./theme.ts";

export const widthOf = (text: string): number => Bun.stringWidth(text);

/** At most `width` columns, with an ellipsis where it was cut. */
export function cut(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  if (width <= 0) return "";
  const shown = Bun.sliceAnsi(text, 0, width, "…");
  // A wide character that straddles the end is kept whole.
  return widthOf(shown) > width ? cut(text, width - 1) : shown;
}

const gap = (text: string, width: number): string => " ".repeat(Math.max(0, width - widthOf(text)));

/** Exactly `width` columns. */
export function fit(text: string, width: number): string {
  const shown = cut(text, width);
  return shown + gap(shown, width);
}

export function fitRight(text: string, width: number): string {
  const shown = cut(text, width);
  return gap(shown, width) + shown;
}

/** One line with a part at each end. The left one gives way. */
export function spread(left: string, right: string, width: number): string {
  const room = width - widthOf(right) - 1;
  return right && room > 0 ? `${fit(left, room)} ${right}` : cut(left, width);
}

/** Joins as many of the parts as fit, in order. */
export function joinFitting(parts: readonly (string | false | null | undefined)[], width: number, by = " · "): string {
  let line = "";
  for (const part of parts) {
    if (!part) continue;
    const longer = line ? line + theme.dim(by) + part : part;
    if (line && widthOf(longer) > width) break;
    line = longer;
  }
  return cut(line, width);
}

/** Japanese begins no line with one of these. */
const CLOSING = /^[、。」？！]/;

export function wrap(text: string, width: number): string[] {
  const within = (room: number): string[] => wrapTextWithAnsi(text.replaceAll("\t", "    "), Math.max(1, room));
  const isBroken = (lines: string[]): boolean => lines.some((line, at) => at > 0 && CLOSING.test(Bun.stripANSI(line)));
  const lines = within(width);
  if (width < 20 || !/[、。」？！]/.test(text) || !isBroken(lines)) return lines;
  const narrower = within(width - 2);
  return isBroken(narrower) ? lines : narrower;
}

export const ADDRESS = /https?:\/\/[!#-&(-;=?-_a-~]{0,2000}[\w/=#-]/gi;

/** Makes the addresses in printable text clickable. Do it before wrapping, which then keeps each link whole. */
export const withLinks = (text: string): string => text.replace(ADDRESS, (url) => link(url, theme.underline(url)));

/** A horizontal line, with a label near each end. */
export function rule(width: number, label = "", right = "", style: Style = theme.dim): string {
  const end = right && widthOf(right) + 12 < width ? ` ${right} ${style("─")}` : "";
  const start = label ? `${style("─")} ${cut(label, width - widthOf(end) - 4)} ` : "";
  return start + style("─".repeat(Math.max(0, width - widthOf(start) - widthOf(end)))) + end;
}

export const clamp = (value: number, lowest: number, highest: number): number =>
  Math.max(lowest, Math.min(highest, value));

/** The first line of a window of `height` lines that holds line `index`, moved as little as can be from `top`. */
export const topShowing = (index: number, top: number, height: number, total: number): number =>
  clamp(clamp(top, index - height + 1, index), 0, total - height);
