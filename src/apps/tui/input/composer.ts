import { screenWords } from "../../../i18n/tui/screens.ts";
import type { Image } from "../../../protocol/sessions.ts";
import { isCommand, nearestCommand } from "../commands/table.ts";
import type { App } from "../context.ts";
import { withTrust } from "../dialogs/trust.ts";
import { explain } from "../flashes.ts";
import type { Entry } from "../fleet/host.ts";
import { placeOf } from "../fleet/host.ts";
import type { Hint } from "../keymap.ts";
import { appKeys, dialogKeys, inputKeys, listKeys } from "../keys.ts";
import { clamp, rule } from "../lines.ts";
import { BORDER_WIDTH, type Border, boxed, hasBorders } from "../pane.ts";
import { editField } from "../terminal/programs.ts";
import { theme } from "../theme.ts";
import type { Band, LinesBand } from "../view.ts";
import { type Addressee, Completion } from "./completion.ts";
import type { Owner } from "./drafts.ts";
import { Field } from "./field.ts";
import { History } from "./history.ts";
import { attachmentsOf, saveClipboardImage } from "./images.ts";

export interface ComposerOptions {
  owner: Owner;
  addressee(): Addressee;
  placeholder(): string;
  /** Resolves to false if the user cancelled. */
  send(text: string, images: Promise<Image[]>): Promise<boolean>;
  onFocus(): void;
}

/** The main input: a field with history, a draft, completion, images and commands. */
export class Composer {
  readonly field: Field;
  readonly #history: History;
  readonly #completion: Completion;

  constructor(
    private readonly app: App,
    private readonly options: ComposerOptions,
  ) {
    const { owner } = options;
    let isRestored = false;
    this.field = new Field({
      placeholder: options.placeholder,
      onChange: () => isRestored && app.drafts.keep(owner, () => this.#history.draft || this.field.text),
    });
    this.#history = new History(owner.host, this.field);
    this.#completion = new Completion(this.field, options.addressee, () => app.render());
    const held = app.drafts.held(owner);
    this.field.text = held ?? "";
    isRestored = true;
    if (held === undefined) this.#restoreStoredDraft(owner);
  }

  get isCompleting(): boolean {
    return this.#completion.chosen !== undefined;
  }

  /** Takes the keys of an open palette, which come before the screen's own. */
  handlePaletteKey(data: string): boolean {
    if (!this.isCompleting || appKeys.actionOf(data) !== "focus") return this.#completion.navigate(data);
    this.#completion.accept();
    return true;
  }

  handleKey(data: string): void {
    const { app, field } = this;
    const action = inputKeys.actionOf(data);
    const arrow = dialogKeys.actionOf(data);
    if (action === "newline") field.insert("\n");
    else if (action === "send" && !field.beforeCaret.endsWith("\\")) this.#enter();
    else if (action === "editor") app.attempt(editField(app, field));
    else if (action === "image") app.attempt(this.#attachClipboard());
    else if (action === "older" || (arrow === "up" && field.isAtEdge("top"))) this.#history.step(1);
    else if (action === "newer" || (arrow === "down" && field.isAtEdge("bottom"))) this.#history.step(-1);
    else {
      field.handleKey(data);
      this.#completion.update();
      return;
    }
    this.#completion.close();
  }

  /** Makes room for a command. What was typed comes back once that has run. */
  setDraftAside(): void {
    if (!this.field.isEmpty) this.#history.setAside();
  }

  /** Moves the text to the history, from which it can be had again. */
  discard(): void {
    this.#history.commit(this.field.text);
    this.#completion.close();
  }

  hints(): Hint[] {
    if (this.isCompleting) {
      return [{ key: appKeys.nameOf("focus"), label: screenWords().complete }, ...dialogKeys.hints("choose", "cancel")];
    }
    if (!this.field.isEmpty) return inputKeys.hints("send", "newline", "editor");
    return [{ key: "/", label: listKeys.words().actions.command[0] }];
  }

  /** Enter with nothing typed sends nothing, so the screen may give it another use. */
  opensWith(data: string): boolean {
    return this.field.isEmpty && inputKeys.actionOf(data) === "send";
  }

  layout(width: number, height: number, focused: boolean, labels: Pick<Border, "title" | "aside"> = {}): Band[] {
    const isBoxed = hasBorders(this.app.display.terminal) && height >= 3;
    const room = height - (isBoxed ? 2 : 1);
    const text = this.field.render(isBoxed ? width - BORDER_WIDTH : width, focused ? clamp(room, 1, 10) : 1, focused);
    const field: LinesBand = {
      lines: focused ? text : text.map(theme.dim),
      onMouse: (event) => {
        if (event.type !== "click") return false;
        this.options.onFocus();
        this.field.click(event);
        return true;
      },
    };
    const palette = this.#completion.layout(width, focused ? room - text.length : 0, isBoxed);
    if (isBoxed) return [palette, boxed(field, width, text.length + 2, { ...labels, focused })];
    return [
      palette,
      { lines: height > 1 ? [rule(width, labels.title, "", focused ? theme.accent : theme.dim)] : [] },
      field,
    ];
  }

  #enter(): void {
    const { chosen } = this.#completion;
    if (chosen && this.#completion.accept() && !chosen.isComplete) return;
    const text = this.field.text.trim();
    if (!text) return;
    const [, slashes, name = "", rest = ""] = /^(\/\/?)([a-z][\w:-]*)(?:\s+(.*))?$/is.exec(text) ?? [];
    if (!slashes) this.#send(text);
    else if (slashes === "//") this.#send(text, text.slice(1));
    else if (isCommand(name)) {
      this.#history.commit(text);
      this.app.run(name, { args: rest, onError: rest ? (error) => this.#giveBack(text, error) : undefined });
    } else this.app.attempt(this.#sendUnlessMistyped(text, name, rest));
  }

  /** The agent's own commands pass through, and so does a sentence that only starts with a slash. */
  async #sendUnlessMistyped(text: string, name: string, rest: string): Promise<void> {
    const nearest = nearestCommand(name);
    if (nearest || !rest) {
      const commands = await this.#completion.agentCommands();
      if (this.field.text.trim() !== text) return;
      if (!commands.some((command) => command.name === name)) {
        this.app.flash(screenWords().unknownCommand(name, nearest), "warning");
        return;
      }
    }
    this.#send(text);
  }

  #send(typed: string, text = typed): void {
    const message = { text: typed };
    this.#history.commit(typed);
    this.app.flashes.clear();
    this.app.drafts.inFlight.add(message);
    this.options
      .send(text, this.#imagesIn(text))
      .then(
        (sent) => sent || this.#giveBack(typed),
        (error) => this.#giveBack(typed, error),
      )
      .finally(() => this.app.drafts.inFlight.delete(message));
  }

  /** Text that was not taken returns to the input, unless the user has begun another there. */
  #giveBack(text: string, error?: unknown): void {
    const hasRoom = this.field.isEmpty;
    if (hasRoom) this.field.text = text;
    const cause = error === undefined ? "" : explain(error);
    const message = hasRoom ? cause : `${cause} ${screenWords().inHistory(inputKeys.nameOf("older"))}`;
    if (message) this.app.flash(message, "error");
    this.app.render();
  }

  async #imagesIn(text: string): Promise<Image[]> {
    const { host, id, agent, cwd } = this.options.addressee();
    const images = await attachmentsOf(text, { host, cwd }, id);
    const info = host.agent(agent ?? "");
    if (images.length === 0 || info?.capabilities.images !== false) return images;
    this.app.flash(screenWords().noImages(info.label), "warning");
    return [];
  }

  async #attachClipboard(): Promise<void> {
    const path = await saveClipboardImage(this.app.env);
    this.field.insert(`${/\S$/.test(this.field.beforeCaret) ? " " : ""}${/\s/.test(path) ? `"${path}"` : path} `);
  }

  async #restoreStoredDraft(owner: Owner): Promise<void> {
    if (!owner.host.live.reachable) return;
    const stored = await owner.host.link.call("input.draft", { id: owner.id }).catch(() => "");
    if (!stored) return;
    if (this.app.drafts.held(owner) === undefined) this.field.text = stored;
    else this.#history.add(stored);
    this.app.render();
  }
}

interface MessageOptions {
  placeholder(): string;
  onSend(): void;
  onFocus(): void;
}

/** An input that sends to one session, and shares that session's draft. */
export function messageComposer(app: App, entry: Entry, { placeholder, onSend, onFocus }: MessageOptions): Composer {
  const { host } = entry;
  const { id } = entry.row;
  return new Composer(app, {
    owner: { host, id },
    addressee: () => ({ ...placeOf(entry), id, agent: entry.row.agent }),
    placeholder,
    onFocus,
    async send(text, images) {
      onSend();
      const params = { id, text, images: await images };
      return (await withTrust(app, placeOf(entry), () => host.link.call("session.send", params))) !== null;
    },
  });
}
