import { commandWords } from "../../../i18n/tui/commands.ts";
import { dialogWords } from "../../../i18n/tui/dialogs.ts";
import { commandsFor } from "../commands/table.ts";
import type { App } from "../context.ts";
import { nameOfKey } from "../keymap.ts";
import { KEY_TABLES } from "../keys.ts";
import { fit, widthOf, wrap } from "../lines.ts";
import { beside } from "../pane.ts";
import { theme } from "../theme.ts";
import type { LinesBand } from "../view.ts";
import { tell } from "./ask.ts";

const LEAST_COLUMN = { keys: 56, commands: 90 };

/** In as many columns as fit, read downwards. */
function section(title: string, pairs: [term: string, meaning: string][], width: number): string[] {
  const longest = Math.min(26, Math.max(...pairs.map(([term]) => widthOf(term))));
  const count = Math.max(1, Math.floor(width / (longest > 16 ? LEAST_COLUMN.commands : LEAST_COLUMN.keys)));
  const column = Math.floor(width / count) - (count > 1 ? 2 : 0);
  const termWidth = Math.min(longest, Math.floor(column * 0.4));
  const entries = pairs.map(([term, meaning]) => {
    const [terms, meanings] = [
      wrap(widthOf(term) > termWidth ? term.replaceAll("|", " | ") : term, termWidth),
      wrap(meaning, column - termWidth - 2),
    ];
    return Array.from(
      { length: Math.max(terms.length, meanings.length) },
      (_, index) => `${fit(theme.accent(terms[index] ?? ""), termWidth)}  ${meanings[index] ?? ""}`,
    );
  });
  const each = Math.ceil(entries.length / count);
  const columns = Array.from({ length: count }, (_, at) => ({
    lines: entries.slice(at * each, (at + 1) * each).flat(),
  }));
  const { lines } = columns.reduceRight<LinesBand>((right, left) => beside(left, column + 2, right), { lines: [] });
  return [theme.bold(title), ...lines.map((line) => line.trimEnd()), ""];
}

/** The keys of the screen that asked come first. */
export function showHelp(app: App): Promise<void> {
  const words = dialogWords();
  const { scope = "list" } = app.screen;
  const tables = KEY_TABLES.toSorted((a, b) => Number(b.scope === scope) - Number(a.scope === scope));
  const commands = commandsFor("list").map(([name, { argument = "" }]): [string, string] => [
    `/${name} ${argument}`.trimEnd(),
    commandWords()[name],
  ]);
  return tell(app, words.help, (width) => {
    const [first = [], second = [], ...rest] = tables.map((table) => {
      const { title, actions } = table.words();
      const bound = table.actions.filter((action) => table.keysOf(action).length > 0);
      const pairs = bound.map((action): [string, string] => [
        table.keysOf(action).map(nameOfKey).join(" "),
        actions[action]?.[1] ?? "",
      ]);
      return section(title, pairs, width);
    });
    return [
      ...first,
      ...second,
      ...section(words.signs, Object.entries(words.meanings), width),
      ...section(words.commands, commands, width),
      ...rest.flat(),
      ...wrap(words.editing, width),
    ];
  });
}
