import type { Component, TuiMouseEvent } from "@earendil-works/pi-tui";
import type { Entry } from "./fleet/host.ts";
import type { Hint } from "./keymap.ts";

/** `x` and `y` count from the band's corner. True keeps the event from selecting text or scrolling a scroll view. */
export type MouseHandler = (event: TuiMouseEvent) => boolean;

export interface LinesBand {
  lines: readonly string[];
  height?: number;
  onMouse?: MouseHandler;
}

/** A strip of the screen, as wide as the terminal. */
export type Band =
  | LinesBand
  /** A scroll view here gets the library's wheel, and its drag selection that scrolls past the edge. */
  | { component: Component; height: number };

export const heightOf = (bands: readonly Band[]): number =>
  bands.reduce((sum, band) => sum + ("lines" in band ? (band.height ?? band.lines.length) : band.height), 0);

/** A whole screen, or a part of one. The app draws a frame after every key and every mouse event that was taken. */
export interface View {
  /** Called for every frame, so cache what is costly. The bands' heights add up to at most `height`. A dialog draws a border if `isBoxed`. */
  layout(width: number, height: number, focused: boolean, isBoxed?: boolean): Band[];
  /** Whether the key was taken. */
  handleKey(data: string): boolean;
  /** For the app's bottom line, the most useful first. */
  hints(): Hint[];
  dispose?(): void;
}

/** What fills the terminal. `layout` is its body; a modal takes the place of its dock. */
export interface Screen extends View {
  /** The session that commands and keys act on. */
  readonly entry: Entry | undefined;
  /** The key table that the help shows first. */
  readonly scope?: string;
  /** There is unsent text under the user's hands. */
  readonly isTyping?: boolean;
  /** The input looks ready, so text that no dialog wants goes there. */
  readonly takesText?: boolean;
  /** The screens that were over it have been left. */
  onReturn?(): void;
  /** The input and the agent's request, under the body and the passing messages. */
  dock?(width: number, height: number): Band[];
  /** Moves the focus to the input, and types this key there. */
  write?(data: string): void;
  /** Stops the turn that is shown, wherever the focus is. */
  interrupt?(): void;
  /** The right end of the bottom line. */
  status?(): string;
}

/** What the rest of the app may ask of the list. */
export interface List extends Screen {
  readonly rows: { readonly entries: Entry[]; readonly marked: Entry[]; clearMarks(): void; reorder(): void };
  select(entry: Entry): void;
  focusRows(): void;
  focusInput(): void;
  filter(text: string): void;
  goToNextWaiting(): void;
}

export type Level = "info" | "warning" | "error";
