import { actionWords } from "../../../i18n/tui/actions.ts";
import { viewWords } from "../../../i18n/view.ts";
import { STATUSES } from "../../../model/status.ts";
import { subjectOf, undoneOf, undoQuestionOf, unmergedOf } from "../../../view/results.ts";
import type { Handler } from "../context.ts";
import { confirm } from "../dialogs/ask.ts";
import { explain } from "../flashes.ts";
import type { Entry } from "../fleet/host.ts";
import { chooseTurn, forEach, oneOf, repositoryOf, sessionOf } from "./call.ts";

async function unmergedWork({ host, row }: Entry): Promise<string> {
  const words = actionWords();
  if (STATUSES[row.status].archived) return words.alreadySaved;
  const work = await host.link.call("workspace.unmerged", { id: row.id }).then(
    (unmerged) => unmergedOf(unmerged) || words.nothingUnmerged,
    (error) => words.unmergedUnknown(explain(error)),
  );
  return STATUSES[row.status].busy ? `${work} ${words.willStop}` : work;
}

const archive =
  (kind: "discard" | "remove", method: "workspace.discard" | "workspace.remove"): Handler =>
  async (call) => {
    const { app, entries } = call;
    const words = actionWords();
    sessionOf(call);
    const isOne = entries.length === 1;
    const lines = await Promise.all(
      entries.map(async (entry) => `${isOne ? "" : `${entry.row.title}: `}${await unmergedWork(entry)}`),
    );
    const subject = subjectOf(entries.map(({ row }) => row));
    const body = [...lines, words.restorable].join("\n");
    const question = { title: words[kind].ask(subject), body, yes: words[kind].yes };
    if (!(await confirm(app, question))) return;
    if (!call.isOpen) app.list.rows.clearMarks();
    const saving = forEach(entries, ({ host, row }) => host.link.call(method, { id: row.id }));
    await app.flashes.during(words.saving, saving);
    return words[kind].done(subject);
  };

export const discard = archive("discard", "workspace.discard");
export const remove = archive("remove", "workspace.remove");

export const clear: Handler = async (call) => {
  const { host, cwd } = repositoryOf(call);
  const words = actionWords();
  const { removable, left } = await host.link.call("workspace.clearable", { cwd });
  const kept = (count: number): string => (count > 0 ? ` ${words.clearLeaves(count)}` : "");
  if (removable === 0) return words.nothingToClear + kept(left);
  const question = {
    title: viewWords().askClear(removable),
    body: words.restorable + kept(left),
    yes: words.remove.yes,
  };
  if (!(await confirm(call.app, question))) return;
  const result = await call.app.flashes.during(words.saving, host.link.call("workspace.clear", { cwd }));
  return words.remove.done(viewWords().several(result.removed)) + kept(result.left);
};

export const rewind: Handler = async (call) => {
  const { host, row } = sessionOf(call);
  const turn = await chooseTurn(call, actionWords().rewindTo);
  if (turn === null) return;
  await call.app.flashes.during(actionWords().saving, host.link.call("workspace.rewind", { id: row.id, turn }));
  return actionWords().rewound(turn);
};

export const restore: Handler = async (call) => {
  const { app } = call;
  const host = call.entry?.host ?? app.fleet.home;
  const id = call.args || sessionOf(call).row.id;
  const row = await app.flashes.during(actionWords().restoring, host.link.call("workspace.restore", { id }));
  app.list.select(host.adopt(row));
  return actionWords().restored(subjectOf([row]));
};

export const undo: Handler = async (call) => {
  const { app, entry, isOpen } = call;
  const { host, cwd } = repositoryOf(call);
  const words = actionWords();
  const which = { cwd, id: isOpen ? entry?.row.id : undefined };
  const batch = !!oneOf(call.args, ["batch"]);
  const preview = await host.link.call("workspace.undoPreview", { ...which, batch });
  if (!(await confirm(app, { ...undoQuestionOf(preview), yes: words.undoYes, cautious: true }))) return;
  const undoing = host.link.call("workspace.undo", { ...which, step: preview.step, batch });
  const { kind, rows } = await app.flashes.during(words.restoring, undoing);
  if (rows[0] && !isOpen) app.list.select(host.adopt(rows[0]));
  return undoneOf({ kind, rows });
};
