import type { JSX } from "preact";
import { formatCost } from "../../../i18n/labels.ts";
import { planWords } from "../../../i18n/plans.ts";
import { webWords } from "../../../i18n/web/app.ts";
import type { Row } from "../../../model/row.ts";
import { printableLine } from "../../../model/text.ts";
import type { PlanAction, PlanState, PlanView } from "../../../protocol/plans.ts";
import { batchOf } from "../../../view/results.ts";
import type { Toned } from "../../../view/text.ts";
import { link, useAnswer } from "../link.ts";
import { Card } from "../list.tsx";
import { confirm, toast } from "../overlays.tsx";
import { Button, Pill, Waiting } from "../parts.tsx";
import { rows } from "../rows.ts";
import { useCell } from "../state.ts";
import { undo } from "./actions.tsx";

const TONES: Record<PlanState, Toned["tone"]> = {
  running: "accent",
  waiting: "warning",
  ready: "good",
  landed: "special",
  discarded: "dim",
};

/** Each names the plan by one of its sessions, whose environment the daemon then uses. */
const ACTIONS: Record<PlanAction, (row: Row, plan: PlanView) => Promise<unknown>> = {
  async discard(row, { title }) {
    const { ask, plan: words } = webWords();
    const question = planWords().askDiscard(printableLine(title));
    if (!(await confirm(question, ask.discardBody, { label: words.discard, kind: "danger" }))) return;
    await link.call("plan.discard", { id: row.id });
  },
  stop: ({ id }) => link.call("plan.stop", { id }),
  resume: ({ id }) => link.call("plan.resume", { id }),
  async merge(row, { title }) {
    const question = planWords().askMerge(printableLine(title));
    if (!(await confirm(question, null, { label: webWords().plan.merge, kind: "primary" }))) return;
    const outcomes = await link.call("plan.merge", { id: row.id });
    const titled = outcomes.map((outcome) => ({ ...outcome, title: outcome.row.title }));
    const { text, tone } = batchOf("merged", titled);
    toast.set(tone === "bad" ? { text, isError: true } : { text, undo: () => undo(outcomes[0]?.row ?? row) });
  },
};

/** The plan that a session is part of, with what can be done to all of it. */
export function PlanTab({ row }: { row: Row }): JSX.Element {
  const listed = useCell(rows);
  const members = [...(listed?.values() ?? [])].filter(({ inPlan }) => inPlan?.id === row.inPlan?.id);
  const version = JSON.stringify(members.map(({ status, stage, verify, inPlan }) => [status, stage, verify, inPlan]));
  const answer = useAnswer(() => link.call("plan.get", { id: row.id }), [version]);
  const plan = answer.value;
  if (!plan) return <Waiting {...answer} />;
  const facts = [planWords().progress(plan.done, plan.total), plan.costUsd !== null && formatCost(plan.costUsd)];
  const kindOf = (action: PlanAction): string => (action === "discard" ? "danger" : action === "stop" ? "" : "primary");
  return (
    <>
      <div class="scroll">
        <div class="page">
          <section class="plan-head">
            <h2>{printableLine(plan.title)}</h2>
            <p class="facts">
              <Pill badge={{ text: planWords().states[plan.state], tone: TONES[plan.state] }} />
              <span class="where">{facts.filter(Boolean).join(" · ")}</span>
            </p>
          </section>
          <ul class="cards">
            {plan.rows.map((one) => (
              <Card key={one.id} row={listed?.get(one.id) ?? one} isInPlan />
            ))}
          </ul>
        </div>
      </div>
      <footer class="dock">
        <div class="page">
          {plan.actions.length > 0 && (
            <div class="buttons">
              {plan.actions.map((action) => (
                <Button
                  key={action}
                  kind={kindOf(action)}
                  label={webWords().plan[action]}
                  onPress={() => ACTIONS[action](row, plan)}
                />
              ))}
            </div>
          )}
        </div>
      </footer>
    </>
  );
}
