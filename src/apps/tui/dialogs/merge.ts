import { actionWords } from "../../../i18n/tui/actions.ts";
import { dialogWords } from "../../../i18n/tui/dialogs.ts";
import { MERGE_STRATEGIES, type MergeStrategy } from "../../../model/settings.ts";
import { printable } from "../../../model/text.ts";
import type { MergePreview } from "../../../protocol/landing.ts";
import type { App } from "../context.ts";
import { Field } from "../input/field.ts";
import { dialogKeys, inputKeys } from "../keys.ts";
import { wrap } from "../lines.ts";
import { editField } from "../terminal/programs.ts";
import { theme } from "../theme.ts";
import { Sheet } from "./sheet.ts";

export interface MergeChoice {
  strategy: MergeStrategy;
  /** Undefined unless the user has changed it. */
  message?: string;
}

interface Question extends MergeChoice {
  title: string;
  body: (strategy: MergeStrategy) => string;
  messages: MergePreview["messages"];
  /** Opens with the message being edited, as after a hook has refused it. */
  editing?: boolean;
}

const ROWS = ["merge", "strategy", "message", "cancel"] as const;

/** Confirms one merge, with its strategy and its commit message. Null if the user backs out. */
export function askMerge(app: App, question: Question): Promise<MergeChoice | null> {
  const words = actionWords();
  let { strategy, message } = question;
  let field: Field | undefined;
  const shown = (): string => message ?? question.messages[strategy];
  const sheet = new Sheet({
    title: () => question.title,
    body: (width) => [
      ...wrap(printable(question.body(strategy)), width),
      ...(field
        ? ["", theme.bold(words.commitMessage)]
        : wrap(printable(shown()), width - 2).map((line) => `${theme.dim("│")} ${line}`)),
    ],
    choices: () =>
      field
        ? []
        : [
            { label: words.merge },
            { label: words.strategyIs(strategy), description: words.strategies[strategy] },
            { label: words.editMessage },
            { label: dialogWords().cancel },
          ],
    field: () => field,
  });
  const endEditing = (text = ""): void => {
    if (text.trim()) message = text.trim() === question.messages[strategy] ? undefined : text.trim();
    field = undefined;
    sheet.index = 0;
    sheet.refresh();
  };
  const edit = (): void => {
    field = new Field({ onSubmit: endEditing });
    field.text = shown();
    sheet.refresh();
  };
  const turn = (step: number): void => {
    const count = MERGE_STRATEGIES.length;
    strategy = MERGE_STRATEGIES[(MERGE_STRATEGIES.indexOf(strategy) + step + count) % count] ?? strategy;
    sheet.refresh();
  };
  if (question.editing) edit();

  return app.modals.open<MergeChoice | null>(question.title, (done) => ({
    layout: (...size) => sheet.layout(...size),
    hints: () =>
      field
        ? [
            { key: dialogKeys.nameOf("choose"), label: dialogWords().done },
            ...dialogKeys.hints("cancel"),
            ...inputKeys.hints("newline", "editor"),
          ]
        : [...dialogKeys.hints("yes", "no"), ...sheet.hints(), ...dialogKeys.hints("choose")],
    handleKey(data) {
      const action = dialogKeys.actionOf(data);
      const chosen = action === "choose" ? ROWS[sheet.index] : undefined;
      if (field) {
        if (action === "cancel") endEditing();
        else if (inputKeys.actionOf(data) === "editor") app.attempt(editField(app, field));
        else field.handleKey(data);
      } else if (action === "yes" || chosen === "merge") done({ strategy, message });
      else if (action === "no" || chosen === "cancel") done(null);
      else if (action === "nextPart" || chosen === "strategy") turn(1);
      else if (action === "previousPart") turn(-1);
      else if (chosen === "message") edit();
      else return sheet.navigate(data, true);
      return true;
    },
  }));
}
