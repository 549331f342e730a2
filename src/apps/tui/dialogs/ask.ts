import { dialogWords } from "../../../i18n/tui/dialogs.ts";
import { printable } from "../../../model/text.ts";
import type { App } from "../context.ts";
import { Field } from "../input/field.ts";
import { dialogKeys, inputKeys, listKeys } from "../keys.ts";
import { withLinks, wrap } from "../lines.ts";
import type { ModalOptions } from "../modals.ts";
import { editField } from "../terminal/programs.ts";
import { theme } from "../theme.ts";
import { type Choice, Sheet } from "./sheet.ts";

export type Body = string | ((width: number) => readonly string[]);

const bodyOf =
  (body: Body | undefined) =>
  (width: number): readonly string[] =>
    typeof body === "function" ? body(width) : body ? wrap(withLinks(printable(body)), width) : [];

/** A body that must not be read as the usual explanation. */
export const warningBody =
  (text: string): Body =>
  (width) =>
    bodyOf(text)(width).map(theme.warning);

interface Confirmation {
  title: string;
  body?: Body;
  /** The word for going ahead, such as "Discard". */
  yes?: string;
  /** Starts on "Cancel", for what cannot be undone. */
  cautious?: boolean;
}

export async function confirm(app: App, question: Confirmation): Promise<boolean> {
  const sheet = new Sheet({
    title: () => question.title,
    body: bodyOf(question.body),
    choices: () => [{ label: question.yes ?? dialogWords().yes }, { label: dialogWords().cancel }],
  });
  sheet.index = question.cautious ? 1 : 0;
  const answer = await app.modals.open<boolean>(question.title, (done) => ({
    layout: (...size) => sheet.layout(...size),
    hints: () => [...dialogKeys.hints("yes", "no"), ...sheet.hints(), ...dialogKeys.hints("choose")],
    handleKey(data) {
      const action = dialogKeys.actionOf(data);
      if (action === "yes" || action === "no") done(action === "yes");
      else if (action === "choose") done(sheet.index === 0);
      else return sheet.navigate(data, true);
      return true;
    },
  }));
  return answer === true;
}

export interface Picking<Value> extends ModalOptions {
  title: string;
  body?: Body;
  choices: readonly (Choice & { value: Value })[];
  /** Where the pointer starts. */
  current?: Value;
}

/** Null if it was closed. A long list is searched by typing, and a short one has numbers. */
export function pick<Value>(
  app: App,
  { title, body, choices, current, ...options }: Picking<Value>,
): Promise<Value | null> {
  let shown = choices;
  const search: Field | undefined =
    choices.length > 9
      ? new Field({
          placeholder: () => dialogWords().search,
          onChange: () => {
            const wanted = search?.shown.toLowerCase() ?? "";
            const has = (text = ""): boolean => text.toLowerCase().includes(wanted);
            const byLabel = choices.filter((choice) => has(choice.label));
            shown = [...new Set([...byLabel, ...choices.filter((choice) => has(choice.description))])];
            sheet.index = 0;
          },
        })
      : undefined;
  const sheet = new Sheet({
    title: () => title,
    aside: () => (shown.length === 0 ? dialogWords().noMatch : ""),
    body: bodyOf(body),
    choices: () => shown,
    field: () => search,
    numbered: !search,
  });
  sheet.index = Math.max(0, choices.map(({ value }) => value).indexOf(current as Value));
  return app.modals.open<Value>(
    title,
    (done) => ({
      layout: (...size) => sheet.layout(...size),
      hints: () => [...dialogKeys.hints("choose", "cancel"), ...sheet.hints()],
      handleKey(data) {
        const action = dialogKeys.actionOf(data);
        if (action === "cancel") return false;
        const chosen = shown[(action === "choose" ? sheet.index : sheet.numberOf(data)) ?? -1];
        if (chosen) done(chosen.value);
        else if (sheet.navigate(data, !search)) return true;
        else if (!search) return false;
        else search.handleKey(data);
        return true;
      },
    }),
    options,
  );
}

export function askText(
  app: App,
  question: { title: string; body?: Body; initial?: string; placeholder?: string },
): Promise<string | null> {
  return app.modals.open<string>(question.title, (done) => {
    const field = new Field({ placeholder: () => question.placeholder ?? "", onSubmit: done });
    field.text = question.initial ?? "";
    const sheet = new Sheet({ title: () => question.title, body: bodyOf(question.body), field: () => field });
    return {
      layout: (...size) => sheet.layout(...size),
      hints: () => [
        { key: dialogKeys.nameOf("choose"), label: dialogWords().done },
        ...dialogKeys.hints("cancel"),
        ...inputKeys.hints("newline", "editor"),
      ],
      handleKey(data) {
        if (dialogKeys.actionOf(data) === "cancel") return false;
        if (inputKeys.actionOf(data) === "editor") app.attempt(editField(app, field));
        else field.handleKey(data);
        return true;
      },
    };
  });
}

/** Text to read, which scrolls. */
export async function tell(app: App, title: string, body: Body, options?: ModalOptions): Promise<void> {
  const sheet = new Sheet({ title: () => title, body: bodyOf(body) });
  await app.modals.open<true>(
    title,
    (done) => ({
      layout: (...size) => sheet.layout(...size),
      hints: () => [...dialogKeys.hints("cancel"), ...sheet.hints()],
      handleKey(data) {
        const action = dialogKeys.actionOf(data);
        if (action === "choose" || listKeys.actionOf(data) === "exit") done(true);
        else sheet.navigate(data, true);
        return action !== "cancel";
      },
    }),
    options,
  );
}
