import { update as runUpdate } from "../../../client/maintenance/update.ts";
import { describe } from "../../../i18n/describe.ts";
import { actionWords } from "../../../i18n/tui/actions.ts";
import { viewWords } from "../../../i18n/view.ts";
import type { Call, Handler } from "../context.ts";
import { confirm } from "../dialogs/ask.ts";
import { showHelp } from "../dialogs/help.ts";
import { AppError } from "../flashes.ts";
import { localWorktreeOf, openEditor, runBeside, runInTerminal } from "../terminal/programs.ts";
import { sessionOf } from "./call.ts";

export const exit: Handler = ({ app, isOpen }) => (isOpen ? app.leave() : app.exit());

export const help: Handler = ({ app }) => showHelp(app);

async function refreshAfterEdits(call: Call): Promise<void> {
  const { row, host } = sessionOf(call);
  await host.link.call("workspace.refresh", { ids: [row.id] });
}

export const shell: Handler = async (call) => {
  const { app } = call;
  const worktree = localWorktreeOf(sessionOf(call));
  const { id, repo, port } = sessionOf(call).row;
  const variables = { CODIVA_ROOT: repo, CODIVA_WORKTREE: worktree, CODIVA_SESSION: id, CODIVA_PORT: port?.toString() };
  const argv = [app.env.SHELL || "/bin/sh"];
  if (await runBeside(app, argv, worktree, variables)) return;
  await runInTerminal(app, argv, worktree, { ...app.env, ...variables, PWD: worktree });
  await refreshAfterEdits(call);
};

export const edit: Handler = (call) =>
  openEditor(call.app, ".", localWorktreeOf(sessionOf(call))).finally(() => refreshAfterEdits(call));

export const path: Handler = (call) => {
  const { worktree } = sessionOf(call).row;
  if (!worktree) throw new AppError(actionWords().noWorktree);
  call.app.copy(worktree);
  return actionWords().copiedPath(worktree);
};

export const update: Handler = async ({ app }) => {
  const words = actionWords();
  const asks = (version: string): Promise<boolean> =>
    confirm(app, { title: viewWords().askUpdate(version), body: words.updateKeepsTurns, yes: words.install });
  const { state, notice } = await runUpdate(app.env, asks, (step, job) => app.flashes.during(words[step], job));
  if (state === "installed") app.update = undefined;
  app.flash(describe(notice), state === "installed" || state === "current" ? "info" : "warning");
};
