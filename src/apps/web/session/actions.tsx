import type { JSX } from "preact";
import { describe } from "../../../i18n/describe.ts";
import { viewWords } from "../../../i18n/view.ts";
import { webWords } from "../../../i18n/web/app.ts";
import type { Action } from "../../../model/actions.ts";
import type { Row } from "../../../model/row.ts";
import { printable, printableLine } from "../../../model/text.ts";
import type { Outcome } from "../../../protocol/landing.ts";
import { subjectOf, undoneOf, undoQuestionOf, unmergedOf } from "../../../view/results.ts";
import { stepsOf } from "../../../view/row.ts";
import { link } from "../link.ts";
import { choose, confirm, showError, toast } from "../overlays.tsx";
import { Button } from "../parts.tsx";
import { sessionHref } from "../route.ts";

type Name = keyof ReturnType<typeof webWords>["actions"];

export async function undo({ id }: Row, step?: string): Promise<void> {
  toast.set({ text: undoneOf(await link.call("workspace.undo", { id, step })) });
}

function report(outcome: Outcome, more: { undo?(): Promise<void> } = {}): void {
  toast.set({ text: printable(describe(outcome.notice)), ...(outcome.ok ? more : { isError: true }) });
}

/** How a device does each thing that it can do to a session. The daemon says which of them a session offers. */
const ACTIONS: Record<Name, (row: Row) => unknown> = {
  async merge(row) {
    const { ask, actions } = webWords();
    const { base, strategy, diff } = await link.call("landing.preview", { id: row.id });
    const body = (
      <>
        {viewWords().size(diff)} · {ask.strategies[strategy]}
        {row.error && <p class="callout bad">{printable(describe(row.error))}</p>}
      </>
    );
    if (
      !(await confirm(ask.merge(subjectOf([row]), printableLine(base)), body, {
        label: actions.merge,
        kind: "primary",
      }))
    )
      return;
    for (const outcome of await link.call("landing.merge", { ids: [row.id] }))
      report(outcome, { undo: () => undo(row) });
  },
  async landWhenGreen(row) {
    const { ask, actions } = webWords();
    if (await confirm(ask.land(subjectOf([row])), ask.landBody, { label: actions.landWhenGreen, kind: "primary" }))
      await link.call("pipeline.until", { id: row.id, until: "landed" });
  },
  diff: ({ id }) => location.replace(sessionHref(id, "changes")),
  resume: ({ id }) => link.call("session.resume", { id }),
  promote: ({ id }) => link.call("session.promote", { id }),
  stop: ({ id }) => link.call("session.stop", { id }),
  verify: async ({ id }) => report(await link.call("landing.verify", { id })),
  async review({ id }) {
    toast.set({ text: webWords().ask.reviewing });
    const { agent, summary } = await link.call("pipeline.review", { id });
    toast.set({ text: printable(`${agent}: ${summary}`) });
  },
  "fix-verify": ({ id }) => link.call("landing.sendFailure", { id }),
  "fix-ci": ({ id }) => link.call("pr.fixCi", { id }),
  "fix-review": ({ id }) => link.call("pr.fixReview", { id }),
  sync: async ({ id }) => report(await link.call("landing.sync", { id })),
  restore: ({ id }) => link.call("workspace.restore", { id }),
  async undo(row) {
    const preview = await link.call("workspace.undoPreview", { id: row.id });
    const { title, body } = undoQuestionOf(preview);
    if (await confirm(title, body, { label: webWords().undo, kind: "primary" })) await undo(row, preview.step);
  },
  async discard(row) {
    const { ask, actions } = webWords();
    const body = `${unmergedOf(await link.call("workspace.unmerged", { id: row.id }))} ${ask.discardBody}`;
    if (!(await confirm(ask.discard(subjectOf([row])), body, { label: actions.discard, kind: "danger" }))) return;
    await link.call("workspace.discard", { id: row.id });
    toast.set({ text: ask.discarded(subjectOf([row])), undo: () => undo(row) });
  },
};

const isKnown = (action: Action): action is Action & Name => Object.hasOwn(ACTIONS, action);

function offers({ actions, status, until, stage }: Row, name: Name): boolean {
  if (name === "landWhenGreen")
    return actions.includes("until") && (until !== "landed" || (!stage && actions.includes("merge")));
  if (name === "undo") return status === "merged";
  return actions.includes(name as Action);
}

export async function showMenu(row: Row): Promise<void> {
  const names = (Object.keys(ACTIONS) as Name[]).filter((name) => name !== "diff" && offers(row, name));
  const choices = names.map((name) => ({
    label: webWords().actions[name],
    kind: name === "discard" ? ("danger" as const) : undefined,
  }));
  const name = names[(await choose({ title: printableLine(row.title), choices })) ?? -1];
  if (name) await ACTIONS[name](row);
}

export const ActionButton = ({ row, name, kind }: { row: Row; name: Name; kind?: string }): JSX.Element => (
  <Button kind={kind} label={webWords().actions[name]} onPress={() => ACTIONS[name](row)} />
);

/** What the daemon advises, as buttons. A step that only a terminal can take is named as its command. */
export function NextSteps({ row, inReview }: { row: Row; inReview: boolean }): JSX.Element | null {
  const steps = stepsOf(row).filter((step) => !["send", "allow", "deny", "answer"].includes(step));
  const names: Name[] =
    row.status === "merged" ? ["undo"] : steps.filter(isKnown).filter((name) => name !== "diff" || !inReview);
  if (inReview && !names.includes("merge") && offers(row, "merge")) names.unshift("merge");
  if (inReview && row.diff?.files && row.verify !== "passed" && offers(row, "landWhenGreen"))
    names.unshift("landWhenGreen");
  const elsewhere = steps.find((step) => !isKnown(step));
  return (
    <>
      {elsewhere && (
        <p class="dim">
          {webWords().session.inTerminal}{" "}
          <code>{`codiva ${elsewhere} ${elsewhere === "login" ? row.agent : row.id}`}</code>
        </p>
      )}
      {names.length > 0 && (
        <div class="buttons">
          {names.map((name) => (
            <ActionButton key={name} row={row} name={name} kind={name === row.next ? "primary" : ""} />
          ))}
          <Button
            icon="more"
            kind="others"
            label={webWords().session.others}
            onPress={() => void showMenu(row).catch(showError)}
          />
        </div>
      )}
    </>
  );
}
