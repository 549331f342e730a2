import { actionWords } from "../../../i18n/tui/actions.ts";
import { subjectOf } from "../../../view/results.ts";
import type { CommandName } from "../commands/table.ts";
import type { App } from "../context.ts";
import { confirm } from "../dialogs/ask.ts";
import type { listKeys } from "../keys.ts";

/** The actions of keys whose command has another name. */
const RENAMED = {
  pr: "open-pr",
  fixVerify: "fix-verify",
  verifyAll: "verify-all",
  stopRun: "run",
} as const satisfies Record<string, CommandName>;

type CommandAction = Extract<(typeof listKeys.actions)[number], CommandName | keyof typeof RENAMED>;

/** These only show something, or ask before they act. Any other command waits to see whether its key is part of a word. */
const AT_ONCE = new Set<CommandAction>(["filter", "diff", "compare", "help", "merge", "discard", "remove", "undo"]);

async function stopIfSure(app: App): Promise<void> {
  const { entry } = app.list;
  const { ask, yes } = actionWords().stop;
  if (entry && (await confirm(app, { title: ask(subjectOf([entry.row])), yes }))) await app.run("stop", { entry });
}

/** Runs the command of one of the list's keys. */
export function commandKey(app: App, action: CommandAction, data: string): void {
  const name = action in RENAMED ? RENAMED[action as keyof typeof RENAMED] : (action as CommandName);
  const { entry } = app.list;
  if (action === "stop" && entry?.row.actions.includes("stop")) app.attempt(stopIfSure(app));
  else if (AT_ONCE.has(action)) app.run(name);
  // The selection may have moved with its row gone, and the key was meant for the row that was there.
  else
    app.letters.ifAlone(
      data,
      () => app.list.entry === entry && app.run(name, { args: action === "stopRun" ? "stop" : "" }),
    );
}
