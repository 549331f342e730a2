import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { planText, readPlan } from "../../../client/plan-file.ts";
import { planWords } from "../../../i18n/plans.ts";
import { actionWords } from "../../../i18n/tui/actions.ts";
import { screenWords } from "../../../i18n/tui/screens.ts";
import type { Plan } from "../../../model/plan.ts";
import { planLineOf, treeOf } from "../../../view/plan.ts";
import { batchOf } from "../../../view/results.ts";
import type { Call, Handler } from "../context.ts";
import { askText, confirm, pick } from "../dialogs/ask.ts";
import { withTrust } from "../dialogs/trust.ts";
import { AppError, explain } from "../flashes.ts";
import { outcomeOf, repositoryOf, sessionOf } from "./call.ts";

const STEPS = ["start", "startAndLand", "edit", "change", "save"] as const;

/** Shows the plan until the user starts it or leaves. A step that fails keeps it, since it has been paid for. */
async function planGoal(call: Call): Promise<string | undefined> {
  const { app, args: goal } = call;
  const words = planWords();
  const place = repositoryOf(call);
  const { host, cwd } = place;
  let spentUsd: number | undefined;
  const draft = async (earlier?: Plan, changes?: string): Promise<Plan> => {
    const drafting = host.link.call("plan.draft", { goal, cwd, earlier, changes });
    const { costUsd, ...drafted } = await app.flashes.during(words.planning, drafting);
    if (costUsd !== null) spentUsd = (spentUsd ?? 0) + costUsd;
    return drafted;
  };
  let plan = await withTrust(app, place, draft);
  let said = "";
  /** An edit that could not be read, which the next edit starts from. */
  let unread: string | null = null;
  while (plan) {
    const { title, tasks }: Plan = plan;
    const body = [...treeOf(tasks), ...(said ? ["", said] : [])].join("\n");
    const choices = STEPS.map((value) => ({ value, label: words[value] }));
    const step = await pick(app, { title: screenWords().planNamed(title), body, choices });
    if (!step) return;
    said = "";
    try {
      if (step === "edit") {
        unread = await askText(app, { title, initial: unread ?? planText(plan) });
        if (unread) plan = readPlan(unread, title);
        unread = null;
      } else if (step === "change") {
        const changes = await askText(app, { title: words.whatToChange, body });
        if (changes) [plan, unread] = [await draft(plan, changes), null];
      } else if (step === "save") {
        const path = await askText(app, { title: words.whereToSave, initial: "plan.md" });
        if (path) writeFileSync(resolve(path), planText(plan), { flag: "wx" });
        said = path ? words.saved(path) : "";
      } else {
        const until = step === "startAndLand" ? "landed" : undefined;
        const { rows } = await host.link.call("plan.start", {
          title,
          tasks,
          cwd,
          until,
          mode: app.fleet.chosenMode,
          on: host.chosenOn,
          spentUsd,
        });
        return words.started(rows.length);
      }
    } catch (error) {
      said = explain(error);
    }
  }
}

/** `/plan GOAL` writes one. `stop`, `resume`, `merge` and `discard` act on the plan of the selected session. */
export const plan: Handler = async (call) => {
  const { app, args } = call;
  if (!args) throw new AppError(actionWords().needsText("plan"));
  if (args !== "stop" && args !== "resume" && args !== "merge" && args !== "discard") return planGoal(call);
  const words = planWords();
  const { host, row } = sessionOf(call);
  const { id, title } = await host.link.call("plan.get", { id: row.id });
  const question = args === "merge" ? words.askMerge(title) : args === "discard" && words.askDiscard(title);
  if (question && !(await confirm(app, { title: question }))) return;
  if (args !== "merge") return planLineOf(await host.link.call(`plan.${args}`, { id }));
  const outcomes = await app.flashes.during(
    actionWords().merging(row.inPlan?.total ?? 0),
    host.link.call("plan.merge", { id }),
  );
  return outcomeOf(
    batchOf(
      "merged",
      outcomes.map((outcome) => ({ ...outcome, title: outcome.row.title })),
    ),
  );
};
