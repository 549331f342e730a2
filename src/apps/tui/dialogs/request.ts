import { dialogWords } from "../../../i18n/tui/dialogs.ts";
import { viewWords } from "../../../i18n/view.ts";
import type { Question } from "../../../model/request.ts";
import type { Pending, Row } from "../../../model/row.ts";
import { printable, printableLine, withControlsShown } from "../../../model/text.ts";
import type { Link } from "../../../protocol/contract.ts";
import { permissionOf, requestTitleOf } from "../../../view/request.ts";
import { diffLines } from "../code/diff.ts";
import type { App } from "../context.ts";
import type { Entry } from "../fleet/host.ts";
import { Field, pastedText } from "../input/field.ts";
import type { Hint } from "../keymap.ts";
import { characterOf } from "../keymap.ts";
import { dialogKeys, inputKeys } from "../keys.ts";
import { clamp, cut, withLinks, wrap } from "../lines.ts";
import { markdownLines } from "../log/markdown.ts";
import { hasBorders } from "../pane.ts";
import { theme } from "../theme.ts";
import type { LinesBand, View } from "../view.ts";
import type { Choice } from "./sheet.ts";
import { Sheet } from "./sheet.ts";

/** The pause between two requests, so that a key that was meant for the first cannot answer the second. */
export const QUIET_MS = 400;

export interface RequestView extends View {
  readonly isTyping: boolean;
  layout(width: number, height: number, focused: boolean, isBoxed?: boolean): LinesBand[];
}

/** The session that asks, as the dialog of one request sees it. */
class Asker {
  #hasReplied = false;

  constructor(
    readonly app: App,
    readonly entry: Entry,
    private readonly request: string,
  ) {}

  /** What the dialog shows beside its title. */
  aside(): string {
    const { app } = this;
    const { title, pending } = this.entry.row;
    const namesIt = app.screen === app.list && !hasBorders(app.display.terminal) && app.display.terminal.columns >= 80;
    const parts = [pending?.behind && viewWords().behind(pending.behind), namesIt && cut(printableLine(title), 28)];
    return parts.filter(Boolean).join(" · ");
  }

  /** Sends one reply at a time, so that a key pressed twice answers once. */
  reply(send: (link: Link, address: { id: string; request: string }) => Promise<Row>): void {
    if (this.#hasReplied) return;
    this.#hasReplied = true;
    send(this.entry.host.link, { id: this.entry.row.id, request: this.request }).then(
      () => this.app.markRead(this.entry),
      (error) => {
        this.#hasReplied = false;
        this.app.fail(error);
      },
    );
  }
}

const [ALLOW, DENY, EXPLAIN, ALWAYS] = [0, 1, 2, 3];

const requestLines = (pending: Pending, width: number): string[] =>
  permissionOf(pending).flatMap(({ text, tone, isDiff }) => {
    if (isDiff) return diffLines(text, width, pending.text);
    if (pending.action === "plan" && tone === "plain") return markdownLines(text, width);
    return wrap(text.replace(/\n$/, ""), width).map(theme[tone]);
  });

class PermissionDialog implements RequestView {
  readonly #asker: Asker;
  readonly #sheet: Sheet;
  readonly #reason = new Field({
    placeholder: () => dialogWords().reason,
    onSubmit: (reason) => this.#deny(reason || undefined),
  });
  #explaining = false;
  /** What "always" would allow. It comes last, so that no other choice moves when it arrives. */
  #rule: string | undefined;

  constructor(asker: Asker, pending: Pending) {
    this.#asker = asker;
    this.#sheet = new Sheet({
      title: () => requestTitleOf(pending),
      aside: () => asker.aside(),
      body: (width) => requestLines(pending, width),
      choices: () => this.#choices(pending),
      field: () => (this.#explaining ? this.#reason : undefined),
      numbered: true,
    });
    asker.entry.host.link.call("permission.ruleFor", { id: asker.entry.row.id }).then(
      (rule) => {
        this.#rule = rule?.pattern;
        asker.app.render();
      },
      // The request can still be allowed once.
      () => {},
    );
  }

  get isTyping(): boolean {
    return this.#explaining;
  }

  layout(width: number, height: number, focused: boolean, isBoxed?: boolean): LinesBand[] {
    // Enter denies while the reason is open, so the pointer must not say otherwise.
    if (this.#explaining) this.#sheet.index = EXPLAIN;
    return this.#sheet.layout(width, height, focused, isBoxed);
  }

  hints(): Hint[] {
    if (this.#explaining)
      return [{ key: inputKeys.nameOf("send"), label: dialogWords().denyHint }, ...dialogKeys.hints("cancel")];
    return [
      { key: dialogKeys.nameOf("yes"), label: dialogWords().allowHint },
      { key: dialogKeys.nameOf("no"), label: dialogWords().denyHint },
      ...this.#sheet.hints(),
      ...dialogKeys.hints("choose"),
    ];
  }

  handleKey(data: string): boolean {
    const action = dialogKeys.actionOf(data);
    if (this.#explaining) {
      if (action === "cancel") this.#explaining = false;
      else this.#reason.handleKey(data);
      return true;
    }
    const shortcuts: Record<string, number> = { yes: ALLOW, no: DENY, choose: this.#sheet.index };
    const choice = shortcuts[action ?? ""] ?? this.#sheet.numberOf(data);
    if (choice === undefined) return this.#sheet.navigate(data);
    if (choice === EXPLAIN) this.#explaining = true;
    else this.#asker.app.letters.unlessWordBegins(data, () => (choice === DENY ? this.#deny() : this.#allow(choice)));
    return true;
  }

  #allow(choice: number): void {
    this.#asker.reply((link, to) => link.call("session.allow", { ...to, always: choice === ALWAYS }));
  }

  #deny(reason?: string): void {
    this.#asker.reply((link, to) => link.call("session.deny", { ...to, reason }));
  }

  #choices({ action }: Pending): Choice[] {
    const words = dialogWords();
    const always =
      this.#rule === undefined || this.#explaining
        ? []
        : [{ label: words.always, description: withControlsShown(this.#rule) }];
    const allow = action === "plan" ? words.goAhead : words.allow;
    return [{ label: allow }, { label: words.deny }, { label: words.denyWithReason }, ...always];
  }
}

/** One part of a question, with the answer so far. Its last choice is the user's own words. */
class Part {
  readonly ticked = new Set<number>();
  readonly own: Field;
  readonly sheet: Sheet;
  answer: string[] = [];

  constructor(
    readonly question: Question,
    place: string,
    asker: Asker,
    onSubmit: () => void,
  ) {
    this.own = new Field({ placeholder: () => dialogWords().otherPlaceholder, secret: question.secret, onSubmit });
    this.sheet = new Sheet({
      title: () => `${question.header || dialogWords().question}${place}`,
      aside: () => asker.aside(),
      body: (width) => wrap(withLinks(printable(question.text)), width),
      choices: () => this.#choices(),
      field: () => (this.isOnOwn ? this.own : undefined),
      numbered: true,
    });
  }

  get isOnOwn(): boolean {
    return this.sheet.index === this.question.options.length;
  }

  toggle(): void {
    if (!this.ticked.delete(this.sheet.index)) this.ticked.add(this.sheet.index);
  }

  /** Takes the answer as it stands. With nothing ticked, that is the choice under the pointer. */
  commit(): void {
    const { options, multiSelect } = this.question;
    const own = multiSelect || this.isOnOwn ? this.own.text.trim() : "";
    if (multiSelect && this.ticked.size === 0 && !own && !this.isOnOwn) this.toggle();
    const chosen = options.filter((_, index) => (multiSelect ? this.ticked.has(index) : index === this.sheet.index));
    this.answer = [...chosen.map((option) => option.label), ...(own ? [own] : [])];
  }

  #choices(): Choice[] {
    const { options, multiSelect } = this.question;
    const ticked = (value: boolean): boolean | undefined => (multiSelect ? value : undefined);
    return [
      ...options.map((option, index) => ({ ...option, ticked: ticked(this.ticked.has(index)) })),
      {
        label: dialogWords().other,
        description: this.isOnOwn ? "" : this.own.shown,
        ticked: ticked(!this.own.isEmpty),
      },
    ];
  }
}

class QuestionDialog implements RequestView {
  readonly #asker: Asker;
  readonly #parts: Part[];
  #part: Part;

  constructor(asker: Asker, [first, ...rest]: [Question, ...Question[]]) {
    const partOf = (question: Question, number: number): Part =>
      new Part(question, rest.length > 0 ? ` (${number}/${rest.length + 1})` : "", asker, () => this.#advance());
    this.#asker = asker;
    this.#part = partOf(first, 1);
    this.#parts = [this.#part, ...rest.map((question, index) => partOf(question, index + 2))];
  }

  get isTyping(): boolean {
    return this.#part.isOnOwn;
  }

  layout(width: number, height: number, focused: boolean, isBoxed?: boolean): LinesBand[] {
    return this.#part.sheet.layout(width, height, focused, isBoxed);
  }

  hints(): Hint[] {
    const { question, isOnOwn, sheet } = this.#part;
    const hasEarlier = this.#part !== this.#parts[0];
    return [
      ...dialogKeys.hints(question.multiSelect && !isOnOwn && "toggle", "choose", hasEarlier && "previousPart"),
      ...sheet.hints(),
    ];
  }

  handleKey(data: string): boolean {
    const part = this.#part;
    const action = dialogKeys.actionOf(data);
    if (action === "cancel") return false;
    if (part.sheet.navigate(data)) return true;
    if ((action === "previousPart" || action === "nextPart") && (!part.isOnOwn || part.own.isEmpty)) {
      const index = this.#parts.indexOf(part) + (action === "nextPart" ? 1 : -1);
      this.#part = this.#parts[clamp(index, 0, this.#parts.length - 1)] ?? part;
    } else if (part.isOnOwn) part.own.handleKey(data);
    else if (action === "choose") this.#advance();
    else if (action === "toggle") part.question.multiSelect && part.toggle();
    else return this.#type(part, data);
    return true;
  }

  /** A number takes its choice, and any other text starts an answer in the user's own words. */
  #type(part: Part, data: string): boolean {
    const number = part.sheet.numberOf(data);
    const text = characterOf(data) ?? pastedText(data);
    if (text === undefined || text === "/") return false;
    part.sheet.index = number ?? part.question.options.length;
    if (number === undefined) part.own.handleKey(data);
    else if (part.isOnOwn) return true;
    else if (part.question.multiSelect) part.toggle();
    else this.#advance();
    return true;
  }

  #advance(): void {
    this.#part.commit();
    if (this.#part.answer.length === 0) return;
    const next =
      this.#parts[this.#parts.indexOf(this.#part) + 1] ?? this.#parts.find((part) => part.answer.length === 0);
    if (next) {
      this.#part = next;
      return;
    }
    // A part may have been changed after it was answered.
    for (const part of this.#parts) part.commit();
    const answers = this.#parts.map((part) => part.answer);
    this.#asker.reply((link, to) => link.call("session.answer", { ...to, answers }));
  }
}

/** Kept by session, so that a half-made answer survives a change of focus or screen. */
const dialogs = new WeakMap<Entry, { request: string; view: RequestView }>();

/** The dialog for what a session asks, if it asks anything. */
export function requestOf(app: App, entry: Entry | undefined): RequestView | undefined {
  const pending = entry?.row.pending;
  if (!pending) return undefined;
  const kept = dialogs.get(entry);
  if (kept?.request === pending.id) return kept.view;
  const asker = new Asker(app, entry, pending.id);
  const [first = { text: pending.text, options: [], multiSelect: false }, ...rest] = pending.questions ?? [];
  const view =
    pending.kind === "question" ? new QuestionDialog(asker, [first, ...rest]) : new PermissionDialog(asker, pending);
  dialogs.set(entry, { request: pending.id, view });
  return view;
}
