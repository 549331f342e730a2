import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { labels } from "../../../i18n/labels.ts";
import { webWords } from "../../../i18n/web/app.ts";
import type { Row } from "../../../model/row.ts";
import { printableLine } from "../../../model/text.ts";
import { figuresOf, runsOnOf, statusOf } from "../../../view/row.ts";
import { Composer, type Message } from "../composer.tsx";
import { link, useAnswer } from "../link.ts";
import { showError } from "../overlays.tsx";
import { Button, Counts, Header, Pill, Waiting } from "../parts.tsx";
import { Review } from "../review/review.tsx";
import { sessionHref, type Tab } from "../route.ts";
import { nameOfRepository, rows } from "../rows.ts";
import { useCell } from "../state.ts";
import { NextSteps, showMenu } from "./actions.tsx";
import { Fold } from "./entries.tsx";
import { Log } from "./log.tsx";
import { Notes } from "./notes.tsx";
import { PlanTab } from "./plan.tsx";
import { Request } from "./request.tsx";

function useMarkRead(id: string, isUnread: boolean): void {
  const welcome = useCell(link.welcome);
  useEffect(() => {
    const mark = (): unknown => isUnread && !document.hidden && link.call("session.markRead", { id }).catch(() => {});
    mark();
    document.addEventListener("visibilitychange", mark);
    return () => document.removeEventListener("visibilitychange", mark);
  }, [isUnread, welcome]);
}

function Tabs({ row: { id, diff, inPlan }, tab }: { row: Row; tab: Tab }): JSX.Element {
  const words = webWords().session;
  // The back gesture leaves the session, rather than going through its tabs.
  const linkTo = (to: Tab): JSX.IntrinsicElements["a"] => ({
    href: sessionHref(id, to),
    "aria-current": to === tab ? "page" : undefined,
    onClick(event) {
      event.preventDefault();
      location.replace(sessionHref(id, to));
    },
  });
  return (
    <nav class="tabs" aria-label={words.tabs}>
      <a {...linkTo("log")}>{words.log}</a>
      <a {...linkTo("changes")}>
        {words.changes} {diff && <Counts {...diff} />}
      </a>
      {inPlan && (
        <a {...linkTo("plan")}>
          {webWords().plan.title} <span class="counts">{`${inPlan.done}/${inPlan.total}`}</span>
        </a>
      )}
    </nav>
  );
}

/** The list that the agent keeps of its own steps. */
function Steps({ row: { plan, progress } }: { row: Row }): JSX.Element {
  const current = plan.find(({ state }) => state === "active") ?? plan.find(({ state }) => state === "pending");
  const summary = (
    <>
      <strong>{labels().step(progress?.done ?? 0, plan.length)}</strong>
      <span>{printableLine(current?.text ?? "")}</span>
    </>
  );
  return (
    <Fold kind="plan" summary={summary}>
      <ul>
        {plan.map(({ text, state }, index) => (
          <li key={index} class={state}>
            {printableLine(text)}
          </li>
        ))}
      </ul>
    </Fold>
  );
}

function Input({ row }: { row: Row }): JSX.Element {
  const { session: words, actions } = webWords();
  const { id } = row;
  const send =
    (steer: boolean) =>
    ({ once, ...message }: Message): Promise<unknown> =>
      link.call("session.send", { id, ...message, steer }, once);
  return (
    <Composer
      name={id}
      label={words.message(row.agent)}
      sendLabel={row.status === "running" ? words.queue : words.send}
      onSend={send(false)}
      other={row.status === "running" ? { label: words.steer, onSend: send(true) } : undefined}
      whileEmpty={
        row.actions.includes("stop") && (
          <Button icon="stop" kind="stop" label={actions.stop} onPress={() => link.call("session.stop", { id })} />
        )
      }
    />
  );
}

function Dock({ row, tab }: { row: Row; tab: Tab }): JSX.Element {
  const { pending } = row;
  return (
    <footer class="dock">
      <div class="page">
        {tab === "log" && !pending && row.plan.length > 0 && row.group === "working" && <Steps row={row} />}
        {tab === "log" && !pending && <Notes row={row} />}
        {!pending && <NextSteps row={row} inReview={tab === "changes"} />}
        {tab === "log" && row.actions.includes("send") && <Input row={row} />}
        {pending && <Request key={pending.id} id={row.id} pending={pending} />}
      </div>
    </footer>
  );
}

export function Session({ id, tab }: { id: string; tab: Tab }): JSX.Element {
  const words = webWords().session;
  const listed = useCell(rows)?.get(id);
  // A session that was closed long ago has no row in the list.
  const fetched = useAnswer(() => (listed ? undefined : link.call("session.get", { id })), [!listed]);
  const row = listed ?? fetched.value;
  useMarkRead(id, row?.unread ?? false);
  if (!row) {
    return (
      <>
        <Header title={id} />
        <div class="page">
          <Waiting {...fetched} />
        </div>
      </>
    );
  }
  const goal = row.until !== "turn" && row.group === "working" && `→ ${webWords().task.untils[row.until].label}`;
  const facts = [goal, nameOfRepository(row.repo), row.agent, runsOnOf(row), figuresOf(row, Date.now()).cost, row.id];
  const below = (
    <p class="facts">
      <span role="status">
        <Pill badge={statusOf(row)} />
      </span>
      <span class="where whole">
        {facts.filter(Boolean).map((fact, at) => (
          <span key={at}>{at > 0 ? ` · ${fact}` : fact}</span>
        ))}
      </span>
    </p>
  );
  return (
    <>
      <Header title={printableLine(row.title)} below={below}>
        <Button icon="more" label={words.menu} onPress={() => void showMenu(row).catch(showError)} />
      </Header>
      <Tabs row={row} tab={tab} />
      {tab === "log" && <Log id={row.id} isBusy={row.status === "running"} isAsking={row.pending !== null} />}
      {tab === "changes" && <Review row={row} />}
      {tab === "plan" ? <PlanTab row={row} /> : <Dock row={row} tab={tab} />}
    </>
  );
}
