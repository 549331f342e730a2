import type { TUI, TuiMouseEvent } from "@earendil-works/pi-tui";
import { Editor } from "@earendil-works/pi-tui/dist/components/editor.js";
import { matchesKey } from "@earendil-works/pi-tui/dist/keys.js";
import { CURSOR_MARKER, FAKE_CURSOR_END, FAKE_CURSOR_START } from "@earendil-works/pi-tui/dist/tui.js";
import { printable } from "../../../model/text.ts";
import { isPlainText } from "../keymap.ts";
import { cut, topShowing } from "../lines.ts";
import { theme } from "../theme.ts";

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";
/** A placeholder for a collapsed paste, whose text the editor would otherwise copy at every undo step. */
const PASTE_TOKEN = /\0(\d+)\0/g;
const PROMPT_WIDTH = 2;

/** Private members of pi-tui's editor, at the pinned version. */
interface EditorInternals {
  pastes: Map<number, string>;
  pasteCounter: number;
  /** Not null while the editor waits for the character to jump to. */
  jumpMode: unknown;
  insertCharacter(character: string): void;
  isOnFirstVisualLine(): boolean;
  isOnLastVisualLine(): boolean;
}

const EDITOR_THEME = {
  borderColor: theme.plain,
  selectList: {
    selectedPrefix: theme.plain,
    selectedText: theme.plain,
    description: theme.plain,
    scrollInfo: theme.plain,
    noMatch: theme.plain,
  },
};

export const pastedText = (data: string): string | undefined =>
  data.startsWith(PASTE_START) ? data.slice(PASTE_START.length, -PASTE_END.length) : undefined;

const masked = (text: string): string => text.replace(/./gsu, "•");

const countLines = (text: string): number => text.split("\n").length;

export interface FieldOptions {
  placeholder?: () => string;
  /** One column, before the first line. */
  prompt?: string;
  /** Shows a dot for each character. */
  secret?: boolean;
  /** Enter was pressed. The text stays until it is cleared. */
  onSubmit?: (text: string) => void;
  onChange?: () => void;
}

/** The one text field: wrapping, readline keys, undo, collapsed pastes, and the real cursor at the caret. */
export class Field {
  /** The editor asks its host only for the height, of which it takes three tenths. */
  readonly #host = { terminal: { rows: 0 }, requestRender: (): void => {} };
  readonly #editor = new Editor(this.#host as TUI, EDITOR_THEME);
  readonly #internals = this.#editor as unknown as EditorInternals;
  #pastes: string[] = [];
  #top = 0;

  constructor(private readonly options: FieldOptions = {}) {
    this.#editor.disableSubmit = true;
    this.#editor.onChange = () => options.onChange?.();
  }

  /** With collapsed pastes in full. */
  get text(): string {
    return this.#editor.getExpandedText().replace(PASTE_TOKEN, (_, index) => this.#pastes[Number(index)] ?? "");
  }

  set text(text: string) {
    this.#editor.setText("");
    if (text.length > 8000 || text.includes("\t")) this.#collapse(text);
    else this.insert(text);
  }

  /** As it stands on the screen. */
  get shown(): string {
    const text = this.#editor.getText();
    return this.options.secret ? masked(text) : text;
  }

  get isEmpty(): boolean {
    return this.shown === "";
  }

  get beforeCaret(): string {
    const { line, col } = this.#editor.getCursor();
    return this.#editor.getLines()[line]?.slice(0, col) ?? "";
  }

  isAtEdge(edge: "top" | "bottom"): boolean {
    return edge === "top" ? this.#internals.isOnFirstVisualLine() : this.#internals.isOnLastVisualLine();
  }

  /** Empties it for good, with its undo steps. */
  clear(): void {
    this.#editor.setText("");
    this.#editor.disableSubmit = false;
    this.#editor.handleInput("\r");
    this.#editor.disableSubmit = true;
    this.#pastes = [];
  }

  insert(text: string): void {
    this.#editor.insertTextAtCursor(printable(text));
  }

  /** Puts `text` in place of that many code units before the caret. */
  replaceBeforeCaret(length: number, text: string): void {
    const kept = this.beforeCaret.length - length;
    while (this.beforeCaret.length > Math.max(0, kept)) this.#editor.handleInput("\x7f");
    this.insert(text);
  }

  handleKey(data: string): void {
    const pasted = pastedText(data);
    if (pasted !== undefined) this.#paste(pasted);
    // The editor would first try a letter against each of its forty keys.
    else if (isPlainText(data) && this.#internals.jumpMode === null) this.#internals.insertCharacter(data);
    else if (data === "\n" || !matchesKey(data, "enter")) this.#editor.handleInput(data);
    else if (this.beforeCaret.endsWith("\\")) this.replaceBeforeCaret(1, "\n");
    else this.options.onSubmit?.(this.text.trim());
  }

  /** Moves the caret to a click, whose `y` counts from the field's first line. */
  click(event: TuiMouseEvent): void {
    this.#editor.handleMouse({ ...event, x: event.x - PROMPT_WIDTH, y: event.y + this.#top + 1 });
  }

  /** From one to `maxLines` lines. */
  render(width: number, maxLines: number, focused: boolean): string[] {
    const prompt = `${(focused ? theme.accent : theme.dim)(this.options.prompt ?? (focused ? "❯" : "›"))} `;
    // The editor needs room for a wide character and the caret.
    const room = Math.max(3, width - PROMPT_WIDTH);
    if (this.isEmpty) {
      return [prompt + (focused ? CURSOR_MARKER : "") + theme.dim(cut(this.options.placeholder?.() ?? "", room))];
    }
    if (this.options.secret) {
      const before = masked(this.beforeCaret).slice(1 - room);
      const after = this.shown.slice(masked(this.beforeCaret).length).slice(0, room - before.length);
      return [prompt + before + (focused ? CURSOR_MARKER : "") + after];
    }
    this.#host.terminal.rows = Math.ceil(maxLines / 0.3);
    this.#editor.focused = focused;
    const lines = this.#editor.render(room).slice(1, -1);
    const height = Math.max(1, maxLines);
    const caret = lines.findIndex((line) => line.includes(FAKE_CURSOR_START));
    this.#top = topShowing(caret, this.#top, height, lines.length);
    return lines.slice(this.#top, this.#top + height).map((line, index) => {
      const text = line.replace(FAKE_CURSOR_START, "").replace(FAKE_CURSOR_END, "").trimEnd();
      return (index === 0 ? prompt : "  ") + text;
    });
  }

  #paste(raw: string): void {
    // tmux can hand over a pasted line feed as the key Ctrl+J.
    const text = raw.replaceAll("\x1b[106;5u", "\n").replace(/\r\n?/g, "\n");
    // The editor would turn tabs into spaces, which breaks a pasted Makefile or table.
    if (text.length > 1000 || countLines(text) > 10 || text.includes("\t")) this.#collapse(text);
    else this.insert(text);
  }

  #collapse(text: string): void {
    const id = ++this.#internals.pasteCounter;
    const lines = countLines(text);
    this.#internals.pastes.set(id, `\0${this.#pastes.push(text) - 1}\0`);
    this.insert(`[paste #${id} ${lines > 1 ? `+${lines} lines` : `${text.length} chars`}]`);
  }
}
