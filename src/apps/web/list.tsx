import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { labels } from "../../i18n/labels.ts";
import { webWords } from "../../i18n/web/app.ts";
import { type Row, waitingSince } from "../../model/row.ts";
import { printableLine } from "../../model/text.ts";
import { arrangeRows } from "../../view/order.ts";
import { forecastsOf, prStateOf, runsOnOf, statusOf, summaryOf, verifyOf } from "../../view/row.ts";
import { DigestBanner } from "./digest.tsx";
import { Icon } from "./icons.tsx";
import { Button, Counts, IconLink, Pill, Waiting } from "./parts.tsx";
import { sessionHref } from "./route.ts";
import { loadOlder, nameOfRepository, olderCount, rows, titleOfSession } from "./rows.ts";
import { useCell } from "./state.ts";

const DONE_AT_FIRST = 5;
const DONE_PER_PRESS = 50;
/** A list that is shorter needs no search. */
const SEARCH_FROM = 8;

/** Draws again now and then, for the ages. */
function useClock(): void {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick(Date.now()), 30_000);
    return () => clearInterval(timer);
  }, []);
}

export function Card({ row, isOpen, isInPlan }: { row: Row; isOpen?: boolean; isInPlan?: boolean }): JSX.Element {
  const words = webWords();
  const isDone = row.group === "done";
  const summary = summaryOf(row, true);
  const [forecast] = forecastsOf(row, titleOfSession);
  const pr = row.pr && prStateOf(row.pr);
  return (
    <li>
      <a class={`card ${row.group}`} href={sessionHref(row.id)} aria-current={isOpen ? "page" : undefined}>
        {row.inPlan && !isInPlan && !isDone && (
          <small class="in-plan">
            <span>{printableLine(row.inPlan.title)}</span> {row.inPlan.done}/{row.inPlan.total}
          </small>
        )}
        <span class="line">
          <strong>{printableLine(row.title)}</strong>
          {row.unread && <span class="unread" role="img" aria-label={words.unread} />}
          <time>{words.ago(Math.floor((Date.now() - waitingSince(row)) / 60_000))}</time>
        </span>
        {summary.text && !isDone && (
          <span class={`summary ${summary.tone} ${row.pending?.action === "command" ? "mono" : ""}`}>
            {summary.text}
          </span>
        )}
        {forecast && <span class="summary warning">{forecast}</span>}
        <span class="facts">
          <Pill badge={statusOf(row)} />
          {row.verify && !isDone && row.group !== "working" && <Pill badge={verifyOf(row.verify)} />}
          {pr && <Pill badge={{ ...pr, text: `#${row.pr?.number} ${pr.text}` }} />}
          <span class="where">
            {[nameOfRepository(row.repo), row.agent, runsOnOf(row)].filter(Boolean).join(" · ")}
          </span>
          {row.diff && <Counts {...row.diff} />}
        </span>
      </a>
    </li>
  );
}

/** The sessions of every repository, with those that need the user first. */
export function List({ openId }: { openId?: string }): JSX.Element {
  const words = webWords();
  const [all, older] = [useCell(rows), useCell(olderCount)];
  useClock();
  useEffect(() => void document.querySelector(".list [aria-current]")?.scrollIntoView({ block: "nearest" }), [openId]);
  const [query, setQuery] = useState("");
  const [doneShown, setDoneShown] = useState(DONE_AT_FIRST);
  const groups = arrangeRows([...(all?.values() ?? [])], query);
  const done = groups.find(({ group }) => group === "done")?.rows.length ?? 0;
  const showMore = async (): Promise<void> => {
    setDoneShown(doneShown + DONE_PER_PRESS);
    if (older > 0 && done < doneShown + DONE_PER_PRESS) await loadOlder();
  };
  return (
    <nav class="list" aria-label={words.sessions}>
      <header class="bar">
        <img src="/icon.svg" alt="" width={28} height={28} />
        <h1 class="titles">codiva</h1>
        <IconLink href="#/digest" icon="clock" label={words.digest.title} />
        <IconLink href="#/settings" icon="sliders" label={words.settings.title} />
      </header>
      <a class="button primary new-task" href="#/new">
        <Icon name="plus" />
        {words.task.title}
      </a>
      <div class="scroll">
        {((all?.size ?? 0) >= SEARCH_FROM || query) && (
          <input
            type="search"
            aria-label={words.search}
            placeholder={words.search}
            value={query}
            onInput={({ currentTarget }) => setQuery(currentTarget.value)}
          />
        )}
        <DigestBanner />
        {!all && <Waiting />}
        {all && groups.length === 0 && <p class="empty">{query ? words.noMatch : words.noSessions}</p>}
        {groups.map(({ group, rows: members }) => (
          <section key={group}>
            <h2 class={group}>
              {labels().group[group]} <span>{members.length + (group === "done" && !query ? older : 0)}</span>
            </h2>
            <ul class="cards">
              {members.slice(0, group === "done" ? doneShown : undefined).map((row) => (
                <Card key={row.id} row={row} isOpen={row.id === openId} />
              ))}
            </ul>
          </section>
        ))}
        {done + older > doneShown && <Button kind="quiet wide" label={words.showOlder} onPress={showMore} />}
      </div>
    </nav>
  );
}
